sources += files(
  'group_logliks.c',
  'robust.c',
  'sandwich.c',
)
