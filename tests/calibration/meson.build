harness = static_library(
  'harness',
  files(
    'harness/frame.c',
    'harness/main.c',
    'harness/measures.c',
    'harness/model.c',
    'harness/peers.c',
    'harness/waves.c',
  ),
  dependencies: zicount_internal_dep.partial_dependency(includes: true, compile_args: true),
  build_by_default: false,
)

# In the order of docs/calibration.md.
studies = [
  'well_determined',
  'inflated',
  'choosing',
  'few_groups',
  'short_series',
  'small_groups',
  'absorbed',
  'clusters',
  'surveys',
  'batch',
  'model_checks',
  'skewed_priors',
  'inla_against_nuts',
  'left_out_criteria',
  'weighted_posteriors',
  'smooths',
  'point_fields',
  'totals',
  'ranks',
]
foreach name : studies
  program = executable(
    name,
    name + '.c',
    link_with: harness,
    dependencies: zicount_internal_dep,
    build_by_default: false,
  )
  test('calibration_' + name, program, suite: ['slow', 'calibration'], timeout: 1800)
endforeach
