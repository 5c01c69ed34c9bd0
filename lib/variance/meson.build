sources += files(
  'group_logliks.c',
  'robust.c',
  'row_scores.c',
  'sandwich.c',
)
