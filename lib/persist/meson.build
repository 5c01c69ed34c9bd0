sources += files(
  'load.c',
  'save.c',
  'saved_text.c',
)
