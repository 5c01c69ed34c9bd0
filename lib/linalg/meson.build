sources += files(
  'adjacency.c',
  'blas_guard.c',
  'bordered.c',
  'covariance.c',
  'dense.c',
  'dissection.c',
  'factor.c',
  'incidence.c',
  'information.c',
  'ldl.c',
  'null_space.c',
  'panels.c',
  'product.c',
  'qr.c',
  'schur.c',
  'schur_inverse.c',
  'sparse.c',
  'spectral.c',
  'supernodal.c',
)

isa_sources += files(
  'panel_ops.isa.c',
  'schur.isa.c',
  'tiles.isa.c',
)
