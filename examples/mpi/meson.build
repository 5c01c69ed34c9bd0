mpi = dependency('ompi-c', required: get_option('mpi'), include_type: 'system')
if mpi.found()
  executable('shards', 'shards.c', dependencies: [zicount_dep, mpi])
endif
