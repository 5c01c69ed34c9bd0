sources += files(
  'quadrature.c',
  'sums.c',
)

isa_sources += files(
  'sums.isa.c',
)
