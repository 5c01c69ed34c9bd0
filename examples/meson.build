plots = static_library(
  'plot',
  files(
    'plot/frequencies.c',
    'plot/map.c',
    'plot/plot.c',
  ),
  dependencies: [zicount_dep, maths],
)

zicount_command = executable(
  'zicount',
  files(
    'cli/after_fit.c',
    'cli/batch.c',
    'cli/check.c',
    'cli/columns.c',
    'cli/compare.c',
    'cli/counts.c',
    'cli/csv.c',
    'cli/draws.c',
    'cli/effects.c',
    'cli/fields.c',
    'cli/fit.c',
    'cli/fit_plot.c',
    'cli/geometry.c',
    'cli/input.c',
    'cli/main.c',
    'cli/manual.c',
    'cli/margins.c',
    'cli/model.c',
    'cli/number.c',
    'cli/options.c',
    'cli/outputs.c',
    'cli/posterior.c',
    'cli/predict.c',
    'cli/print.c',
    'cli/quantities.c',
    'cli/report.c',
    'cli/saved.c',
    'cli/simulate.c',
    'cli/statistical.c',
    'cli/step.c',
    'cli/support.c',
    'cli/tests.c',
    'cli/uncertainty.c',
  ),
  link_with: plots,
  dependencies: [
    zicount_dep,
    jansson,
    zlib,
    cc.find_library('readstat', has_headers: 'readstat.h'),
    maths,
  ],
  install: true,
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
