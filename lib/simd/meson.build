sources += files(
  'isa.c',
)

isa_sources += files(
  'columns.isa.c',
  'counts.isa.c',
)
