sources += files(
  'bins.c',
  'diagnostics.c',
  'frequencies.c',
  'given_data.c',
  'goodness.c',
  'neighbours.c',
  'plot_data.c',
  'positions.c',
  'predictive_check.c',
  'refits.c',
  'residual_scores.c',
  'residuals.c',
)
