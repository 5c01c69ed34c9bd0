sources += files(
  'covariance.c',
  'field.c',
  'field_limits.c',
  'iid.c',
  'kinds.c',
  'pencil.c',
  'product.c',
  'site_tables.c',
  'slope.c',
  'statement.c',
  'term.c',
  'terms.c',
  'unseen.c',
  'user_effects.c',
)

subdir('areas')
subdir('grouped')
subdir('points')
subdir('smooths')
subdir('time')
