sources += files(
  'plan.c',
  'quadrature.c',
)

isa_sources += files(
  'quadrature.isa.c',
)
