sources += files(
  'areas.c',
  'bym2.c',
  'car.c',
  'icar.c',
  'intrinsic.c',
)
