sources += files(
  'estimator.c',
  'few_rows.c',
  'maximum.c',
  'method.c',
  'rebuilt.c',
  'restart.c',
  'warm_start.c',
)
