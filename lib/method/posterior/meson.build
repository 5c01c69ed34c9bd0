sources += files(
  'bayesian.c',
)
