/* Scalar special functions for densities at full relative accuracy. */
#pragma once

/* lgamma(x + 1) - (x + 1/2) log x + x - log(2 pi) / 2, for x > 0. */
double zi_stirling_error(double x);

/* x log(x / m) + m - x, given gap = x - m from a form that has not cancelled. */
double zi_deviance_term(double x, double m, double gap);

double zi_poisson_log_pmf(double y, double mu);

/* theta may be infinite. */
double zi_nb_log_pmf(double y, double mu, double theta);
