sources += files(
  'ar1.c',
  'lattice.c',
  'random_walk.c',
  'stepped_walk.c',
  'times.c',
  'walk_prior.c',
)
