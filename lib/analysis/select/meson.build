sources += files(
  'stepwise.c',
  'trace.c',
)
