sources += files(
  'aligned.c',
  'arrow_export.c',
  'digits.c',
  'exact.c',
  'json.c',
  'result.c',
  'write.c',
)
