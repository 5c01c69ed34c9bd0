isa_sources += files(
  'binomial.isa.c',
  'geometric.isa.c',
  'nb.isa.c',
  'nb1.isa.c',
  'nb_mixtures.isa.c',
  'poisson.isa.c',
  'poisson_shanker.isa.c',
)
