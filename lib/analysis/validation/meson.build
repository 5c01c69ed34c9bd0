sources += files(
  'folds.c',
  'summary.c',
  'validation.c',
)
