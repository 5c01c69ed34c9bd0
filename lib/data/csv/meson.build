sources += files(
  'cell.c',
  'columns.c',
  'csv.c',
  'layout.c',
  'options.c',
  'text.c',
  'total.c',
)
