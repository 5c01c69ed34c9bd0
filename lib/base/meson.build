sources += files(
  'error.c',
  'file.c',
  'jobs.c',
  'json.c',
  'memory.c',
  'pool.c',
  'random.c',
  'sort.c',
  'team.c',
  'text.c',
)
