sources += files(
  'chain.c',
  'checks.c',
  'convergence.c',
  'criteria.c',
  'estimates.c',
  'integrated_loo.c',
  'method.c',
  'metric.c',
  'range_table.c',
  'reparameterisation.c',
  'reparameterisation_init.c',
  'sampler.c',
  'target.c',
  'target_mode.c',
  'transition.c',
  'warp.c',
)

isa_sources += files(
  'reparameterisation.isa.c',
)
