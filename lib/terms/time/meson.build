sources += files(
  'ar1.c',
  'random_walk.c',
  'times.c',
)
