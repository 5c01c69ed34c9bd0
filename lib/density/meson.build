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
  'test_tails.c',
)

isa_sources += files(
  'family.isa.c',
  'gamma.isa.c',
  'link.isa.c',
  'logistic.isa.c',
  'mean.isa.c',
  'mechanisms.isa.c',
  'sides.isa.c',
)

subdir('families')
