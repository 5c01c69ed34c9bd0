sources += files(
  'climb.c',
  'engine.c',
  'maximum.c',
  'method.c',
  'scan.c',
)
