sources += files(
  'error.c',
  'jobs.c',
  'json.c',
  'pool.c',
  'random.c',
  'team.c',
  'text.c',
)
