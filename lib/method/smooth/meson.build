sources += files(
  'basis_check.c',
  'columns.c',
  'maximum.c',
  'method.c',
  'other_methods.c',
  'pass.c',
  'smoothing.c',
)
isa_sources += files('products.isa.c')
