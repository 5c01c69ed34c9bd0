sources += files(
  'information.c',
  'pointwise.c',
  'psis.c',
)

isa_sources += files(
  'psis.isa.c',
)
