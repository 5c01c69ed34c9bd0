sources += files(
  'error.c',
  'file.c',
  'jobs.c',
  'json.c',
  'pool.c',
  'random.c',
  'team.c',
  'text.c',
)
