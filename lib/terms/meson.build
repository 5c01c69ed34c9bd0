sources += files(
  'field.c',
  'intrinsic.c',
  'kinds.c',
  'pencil.c',
  'product.c',
  'statement.c',
  'term.c',
  'terms.c',
)

subdir('areas')
subdir('grouped')
subdir('points')
subdir('time')
