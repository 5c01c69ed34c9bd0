sources += files(
  'distance.c',
  'distribution.c',
  'robust_scale.c',
)
