sources += files(
  'areas.c',
  'bym2.c',
  'car.c',
  'graph_table.c',
  'icar.c',
  'intrinsic.c',
)
