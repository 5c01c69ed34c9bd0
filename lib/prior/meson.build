sources += files(
  'distance.c',
  'distribution.c',
)
