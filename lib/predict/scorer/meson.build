sources += files(
  'problems.c',
  'row.c',
  'scorer.c',
  'usable_rows.c',
)
