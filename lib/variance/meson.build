sources += files(
  'absorbed_scores.c',
  'design_variance.c',
  'group_logliks.c',
  'jackknife.c',
  'posterior_design.c',
  'rescaling.c',
  'robust.c',
  'row_scores.c',
  'sandwich.c',
  'smooth_scores.c',
  'unit_scores.c',
)
