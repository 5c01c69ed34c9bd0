sources += files(
  'bayes_options.c',
  'choice.c',
  'spec.c',
)
