sources += files(
  'information.c',
  'pointwise.c',
  'psis.c',
  'tails.c',
)

isa_sources += files(
  'psis.isa.c',
)
