sources += files(
  'basis.c',
  'centres.c',
  'set_up.c',
  'smooth.c',
  'spline.c',
)
