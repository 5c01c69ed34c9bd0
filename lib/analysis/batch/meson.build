sources += files(
  'batch.c',
  'responses.c',
  'results.c',
)
