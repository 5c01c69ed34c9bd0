sources += files(
  'clipped_curvature.c',
  'information.c',
  'laplace.c',
  'mode.c',
  'rows.c',
  'working_model.c',
)
