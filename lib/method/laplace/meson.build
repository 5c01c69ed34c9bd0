sources += files(
  'clipped_curvature.c',
  'information.c',
  'laplace.c',
  'mode.c',
  'rows.c',
)
