sources += files(
  'block.c',
  'blocked_rows.c',
  'boundary_analysis.c',
  'centre_slopes.c',
  'condition_columns.c',
  'likelihood.c',
  'pass.c',
  'penalty.c',
  'problem.c',
  'sort_rows.c',
  'standardisation.c',
  'store_columns.c',
)
