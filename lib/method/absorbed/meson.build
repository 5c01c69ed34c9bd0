sources += files(
  'adjustment.c',
  'correction.c',
  'fitted.c',
  'level_sums.c',
  'levels.c',
  'limits.c',
  'method.c',
  'profile.c',
  'within.c',
)
