sources += files(
  'adjacency.c',
  'bordered.c',
  'dense.c',
  'dissection.c',
  'factor.c',
  'ldl.c',
  'null_space.c',
  'panels.c',
  'product.c',
  'sparse.c',
  'spectral.c',
)
