plots = static_library(
  'plot',
  files(
    'plot/frequencies.c',
    'plot/map.c',
    'plot/outlines.c',
    'plot/plot.c',
  ),
  dependencies: [zicount_dep, maths],
)

zicount_command = executable(
  'zicount',
  files(
    'cli/batch.c',
    'cli/compare.c',
    'cli/curve_plot.c',
    'cli/draws.c',
    'cli/fields.c',
    'cli/files.c',
    'cli/fit_plot.c',
    'cli/input.c',
    'cli/main.c',
    'cli/manual.c',
    'cli/operation.c',
    'cli/options.c',
    'cli/outputs.c',
    'cli/print.c',
    'cli/residual_plot.c',
    'cli/shapefile.c',
    'cli/statistical.c',
    'cli/support.c',
  ),
  link_with: plots,
  dependencies: [
    zicount_dep,
    jansson,
    dependency('shapelib'),
    cc.find_library('readstat', has_headers: 'readstat.h'),
    maths,
  ],
  install: true,
  install_rpath: '$ORIGIN' / library_from_command,
)

if meson.can_run_host_binaries()
  custom_target(
    output: 'zicount.1',
    command: [zicount_command, '--manual'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif

programs = [
  'arrays',
  'papers/exposed_infants',
  'papers/lyme_illinois',
  'papers/shanker',
  'papers/trial_counts',
  'papers/vaccine_uptake',
  'sids',
]
foreach program : programs
  executable(
    program.split('/')[-1],
    program + '.c',
    link_with: plots,
    dependencies: [zicount_dep, maths],
  )
endforeach

subdir('mpi')
