sources += files(
  'basis.c',
  'centres.c',
  'smooth.c',
  'spline.c',
)
