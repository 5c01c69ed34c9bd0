sources += files(
  'absorbed.c',
  'average.c',
  'estimate_block.c',
  'given.c',
  'inputs.c',
  'limits.c',
  'margins.c',
  'multipliers.c',
  'needs.c',
  'nodes.c',
  'pass.c',
  'predict.c',
  'prediction.c',
  'predictor_effects.c',
  'predictors.c',
  'quantiles.c',
  'quantity.c',
  'risk.c',
  'simulator.c',
  'strata.c',
  'sum_allowance.c',
  'sums.c',
  'total.c',
  'treatment.c',
)

isa_sources += files(
  'predictor_ops.isa.c',
  'recurrence.isa.c',
)

subdir('means')
subdir('scorer')
