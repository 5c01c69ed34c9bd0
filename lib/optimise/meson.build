sources += files(
  'em.c',
  'newton.c',
  'penalised.c',
  'profile.c',
  'search.c',
  'secant.c',
  'trust_region.c',
)
