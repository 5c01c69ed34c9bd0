sources += files(
  'composite.c',
  'conditional.c',
  'conditional_shape.c',
  'criteria.c',
  'estimates.c',
  'grid.c',
  'integration.c',
  'method.c',
  'row_correction.c',
  'skewed.c',
)
