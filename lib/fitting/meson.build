sources += files(
  'builder.c',
)
