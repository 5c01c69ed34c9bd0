sources += files(
  'cells.c',
  'propagation.c',
)
