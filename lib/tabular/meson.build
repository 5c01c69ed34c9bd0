sources += files(
  'aligned.c',
  'arrow_export.c',
  'digits.c',
  'exact.c',
  'result.c',
  'write.c',
)
