sources += files(
  'comparison.c',
  'ranking.c',
  'summary.c',
  'vuong.c',
)
