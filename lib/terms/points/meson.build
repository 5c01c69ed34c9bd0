sources += files(
  'kriging.c',
  'places.c',
  'spde.c',
)
