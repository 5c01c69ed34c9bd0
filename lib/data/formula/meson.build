sources += files(
  'build.c',
  'columns.c',
  'evaluate.c',
  'expansion.c',
  'formula.c',
  'frame.c',
  'latent.c',
  'learnt.c',
  'syntax.c',
  'syntax_text.c',
  'values.c',
)
