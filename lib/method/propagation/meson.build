sources += files(
  'propagation.c',
)

isa_sources += files(
  'sites.isa.c',
)
