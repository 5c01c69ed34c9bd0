sources += files(
  'contrasts.c',
  'curves.c',
  'means.c',
  'reference_grid.c',
  'studentised_range.c',
)
