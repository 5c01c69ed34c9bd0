sources += files(
  'ascent.c',
  'climb.c',
  'engine.c',
  'few_groups.c',
  'maximum.c',
  'method.c',
  'probed_information.c',
  'restricted.c',
  'scan.c',
  'variance_components.c',
)
