sources += files(
  'bootstrap.c',
  'resample.c',
  'results.c',
)
