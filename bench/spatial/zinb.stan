// A zero-inflated negative binomial with an exact Matern field of smoothness 1, not centred.
data {
  int rows, zeros;
  array[rows] int y; // the zeros come first
  matrix[rows, 2] x;
  vector[choose(rows, 2)] distance; // below the diagonal, by columns
}
parameters {
  real count_level, zero_level;
  vector[2] slopes;
  real<lower=0> spread, field_sd, field_range;
  vector[rows] z;
}
model {
  vector[size(distance)] scaled = sqrt(8) / field_range * distance;
  vector[size(distance)] pairs = scaled .* modified_bessel_second_kind(1, scaled);
  matrix[rows, rows] correlation = diag_matrix(rep_vector(1 + 1e-6, rows));
  int first = 1;
  for (j in 1:(rows - 1)) {
    correlation[(j + 1):, j] = segment(pairs, first, rows - j);
    first += rows - j;
  }
  vector[rows] eta = count_level + x * slopes
    + field_sd * (cholesky_decompose(symmetrize_from_lower_tri(correlation)) * z);
  real theta = inv_square(spread);
  target += sum(log1p_exp(-zero_level - theta * log1p_exp(eta[:zeros] - log(theta))))
    + zeros * log_inv_logit(zero_level) + (rows - zeros) * log1m_inv_logit(zero_level);
  y[(zeros + 1):] ~ neg_binomial_2_log(eta[(zeros + 1):], theta);
  z ~ std_normal();
  [count_level, zero_level] ~ normal(0, 2);
  slopes ~ normal(0, 5);
  [spread, field_sd] ~ exponential(-log(0.05) / 3);
  field_range ~ inv_gamma(1, -log(0.5) * 140);
}
