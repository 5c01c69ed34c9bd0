import('pkgconfig').generate(
  libzicount,
  name: 'zicount',
  description: 'Zero-inflated and hurdle models for counts: fixed, mixed, Bayesian and spatial',
)
