sources += files(
  'estimator.c',
  'maximum.c',
  'method.c',
  'rebuilt.c',
  'restart.c',
  'warm_start.c',
)
