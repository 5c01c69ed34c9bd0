sources += files(
  'bordered.c',
  'dense.c',
  'error.c',
  'isa.c',
  'jobs.c',
  'json.c',
  'pool.c',
  'product.c',
  'random.c',
  'spectral.c',
  'team.c',
  'text.c',
)

isa_sources += files(
  'columns.isa.c',
)
