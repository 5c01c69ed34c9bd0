sources += files(
  'arrays.c',
  'beta.c',
  'distribution.c',
  'family.c',
  'kernel.c',
  'link.c',
  'mean.c',
  'moments.c',
  'natural.c',
  'nb.c',
  'quantile.c',
  'sample.c',
  'special.c',
  'steps.c',
  'summed_tails.c',
  'test_tails.c',
)

isa_sources += files(
  'family.isa.c',
  'lindley_mixture.isa.c',
  'link.isa.c',
  'log_gamma.isa.c',
  'logistic.isa.c',
  'mean.isa.c',
  'mechanisms.isa.c',
  'nb_mixture.isa.c',
  'sides.isa.c',
  'successes.isa.c',
  'taylor_algebra.isa.c',
)

subdir('families')
