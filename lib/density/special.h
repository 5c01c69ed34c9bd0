/* Scalar special functions for densities at full relative accuracy. */
#pragma once

#include "density/family.h"

#include <math.h>

static inline zi_tails zi_swap_tails(zi_tails tails)
{
    return (zi_tails){tails.upper, tails.lower};
}

/* log1p for x above -1/2, from the much quicker log and the rounding error of 1 + x. */
static inline double zi_log1p(double x)
{
    double sum = 1 + x;
    return log(sum) + (sum < 2 ? (x - (sum - 1)) / sum : 0);
}

static inline double zi_log_lower(zi_tails tails)
{
    return tails.lower > 0.5 ? zi_log1p(-tails.upper) : log(tails.lower);
}

/* log(1 - exp(x)), for x <= 0. */
static inline double zi_log_complement(double x)
{
    return x >= 0 ? -INFINITY : x > -M_LN2 ? log(-expm1(x)) : zi_log1p(-exp(x));
}

static inline zi_tails zi_log_tails_from_lower(double log_lower)
{
    return (zi_tails){log_lower, zi_log_complement(log_lower)};
}

static inline zi_tails zi_log_tails_from_upper(double log_upper)
{
    return (zi_tails){zi_log_complement(log_upper), log_upper};
}

/* log(exp(a) + exp(b)). */
static inline double zi_log_add(double a, double b)
{
    return a == b ? a + M_LN2 : (a > b ? a : b) + log1p(exp(-fabs(a - b)));
}

/* lgamma(x + 1) - (x + 1/2) log x + x - log(2 pi) / 2, for x > 0. */
double zi_stirling_error(double x);

/* x log(x / m) + m - x, given gap = x - m from a form that has not cancelled. */
double zi_deviance_term(double x, double m, double gap);

double zi_poisson_log_pmf(double y, double mu);

/* log(x^shape exp(-x) / Gamma(shape)), the density of the logarithm of a gamma variate. */
static inline double zi_gamma_log_kernel(double x, double shape)
{
    return log(shape) + zi_poisson_log_pmf(shape, x);
}

/* log P(Y <= y) and log P(Y > y) for a large y near mu; NaN elsewhere. */
zi_tails zi_poisson_central_log_tails(double y, double mu);

/* theta may be infinite. */
double zi_nb_log_pmf(double y, double mu, double theta);

double zi_binomial_log_pmf(double y, double n, zi_tails chance);

/* y - n p, with one rounding. */
double zi_binomial_gap(double y, double n, zi_tails chance);

/* log((r)_y / (r + t)_y), where (x)_y = Gamma(x + y) / Gamma(x). */
double zi_log_rising_ratio(double r, double t, double y);

/* digamma(x + y) - digamma(x). */
double zi_digamma_gap(double x, double y);
