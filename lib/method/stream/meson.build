sources += files(
  'chunk.c',
  'chunked_problem.c',
  'method.c',
  'processes.c',
  'reservoir.c',
  'sketch.c',
)
