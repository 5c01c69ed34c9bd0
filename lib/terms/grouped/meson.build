sources += files(
  'covariates.c',
  'grouped.c',
)
