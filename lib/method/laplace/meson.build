sources += files(
  'clipped_curvature.c',
  'copies.c',
  'information.c',
  'laplace.c',
  'mode.c',
  'rows.c',
  'working_model.c',
)
