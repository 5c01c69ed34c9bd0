sources += files(
  'builder.c',
  'handover.c',
  'refinement.c',
  'normalisation.c',
)
