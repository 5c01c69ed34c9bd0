sources += files(
  'frequencies.c',
  'goodness.c',
  'predictive_check.c',
  'residuals.c',
)
