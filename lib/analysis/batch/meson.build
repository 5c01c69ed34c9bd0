sources += files(
  'batch.c',
  'library_size.c',
  'moderated.c',
  'responses.c',
  'results.c',
  'term_test.c',
  'trend.c',
  'unit_fit.c',
  'units.c',
)
