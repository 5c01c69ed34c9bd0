sources += files(
  'design_variance.c',
  'group_logliks.c',
  'jackknife.c',
  'robust.c',
  'row_scores.c',
  'sandwich.c',
  'unit_scores.c',
)
