sources += files(
  'basis_check.c',
  'columns.c',
  'maximum.c',
  'method.c',
  'pass.c',
  'smoothing.c',
)
isa_sources += files('products.isa.c')
