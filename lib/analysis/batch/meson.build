sources += files(
  'batch.c',
  'count_files.c',
  'count_matrix.c',
  'library_size.c',
  'moderated.c',
  'responses.c',
  'results.c',
  'term_test.c',
  'trend.c',
  'unit_fit.c',
  'units.c',
)
