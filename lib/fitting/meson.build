sources += files(
  'builder.c',
  'refinement.c',
)
