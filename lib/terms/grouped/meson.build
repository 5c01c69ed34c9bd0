sources += files(
  'covariates.c',
  'grouped.c',
  'limits.c',
  'statement.c',
)
