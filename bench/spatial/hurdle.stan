// A Poisson hurdle with a Matern field on a mesh, written in the eigenvectors of the mesh.
data {
  int positives, rows, modes;
  array[positives] int y;
  array[rows] int is_zero;
  matrix[positives, 2] x_positive;
  matrix[rows, 2] x;
  matrix[positives, modes] basis;
  vector[modes] eigenvalues;
}
parameters {
  real count_level, zero_level;
  vector[2] count_slopes, zero_slopes;
  real<lower=0> field_sd, field_range;
  vector[modes] z;
}
model {
  real kappa = sqrt(8) / field_range;
  vector[positives] eta = count_level + x_positive * count_slopes
    + basis * (sqrt(4 * pi()) * field_sd * kappa * z ./ (square(kappa) + eigenvalues));
  y ~ poisson_log(eta);
  target += -sum(log1m_exp(-exp(eta)));
  is_zero ~ bernoulli_logit(zero_level + x * zero_slopes);
  z ~ std_normal();
  [count_level, zero_level] ~ normal(0, 2.5);
  append_row(count_slopes, zero_slopes) ~ normal(0, 5);
  field_sd ~ exponential(-log(0.05) / 3);
  field_range ~ inv_gamma(1, -log(0.5) * 140);
}
