sources += files(
  'summary.c',
)
