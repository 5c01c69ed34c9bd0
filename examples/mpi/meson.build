mpi = dependency('ompi-c', required: get_option('mpi'))
if mpi.found()
  executable('shards', 'shards.c', dependencies: [zicount_dep, mpi])
endif
