sources += files(
  'correlation.c',
  'kriging.c',
  'places.c',
  'representation.c',
  'spde.c',
  'vecchia.c',
  'vecchia_map.c',
  'vecchia_precision.c',
)
