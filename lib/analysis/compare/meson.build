sources += files(
  'choice.c',
  'comparison.c',
  'ranking.c',
  'summary.c',
  'vuong.c',
)
