sources += files(
  'dispersion_adjustment.c',
  'estimator.c',
  'few_rows.c',
  'maximum.c',
  'method.c',
  'rebuilt.c',
  'restart.c',
  'warm_start.c',
)
