sources += files(
  'correction.c',
  'distribution_tests.c',
  'expanded.c',
  'hypothesis.c',
  'likelihood_ratio.c',
  'nesting.c',
  'score.c',
  'simulated_p.c',
  'term_subsets.c',
  'term_tests.c',
  'tests.c',
  'wald.c',
)
