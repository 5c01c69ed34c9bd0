cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

test_dependencies = [zicount_internal_dep, cmocka]
test_arguments = '-DTEST_SOURCE_DIR="@0@"'.format(meson.project_source_root())
support = static_library(
  'support',
  files(
    'support/clusters.c',
    'support/grid.c',
    'support/grid_checks.c',
    'support/grid_sense.c',
    'support/laws.c',
    'support/panel.c',
    'support/sample.c',
    'support/scenarios.c',
    'support/scene.c',
    'support/support.c',
    'support/tables.c',
    'support/uses_of_data.c',
    'support/uses_of_maps.c',
    'support/uses_of_fits.c',
    'support/uses_of_requests.c',
    'support/uses_of_solvers.c',
    'support/uses_of_scorers.c',
  ),
  c_args: test_arguments,
  dependencies: [
    zicount_internal_dep.partial_dependency(includes: true, compile_args: true),
    cmocka,
  ],
  build_by_default: false,
)

programs = [
  'test_amounts',
  'test_analysis',
  'test_area_priors',
  'test_arrow',
  'test_batch',
  'test_bordered',
  'test_check',
  'test_csv',
  'test_dates',
  'test_derive',
  'test_diagnostics',
  'test_distribution',
  'test_factor',
  'test_families',
  'test_fields',
  'test_formula',
  'test_grid',
  'test_guest',
  'test_hosts',
  'test_inference',
  'test_inla',
  'test_iterative',
  'test_joint',
  'test_kernel',
  'test_laplace',
  'test_likelihood',
  'test_maximum',
  'test_means',
  'test_mixed',
  'test_posterior',
  'test_predict',
  'test_prior',
  'test_result',
  'test_save',
  'test_scorer',
  'test_search',
  'test_stream',
  'test_threads',
  'test_validation',
  'slow_analysis',
  'slow_batch',
  'slow_cancelling',
  'slow_failures',
  'slow_further_families',
  'slow_grid',
  'slow_grid_agreement',
  'slow_mixed',
  'slow_predict',
]
foreach name : programs
  program = executable(
    name,
    name + '.c',
    c_args: test_arguments,
    link_with: support,
    dependencies: test_dependencies,
    build_by_default: false,
  )
  test(
    name,
    program,
    protocol: 'tap',
    env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'},
    suite: name.startswith('slow') ? 'slow' : 'quick',
    timeout: 1800,
  )
endforeach

subdir('calibration')
