/* Upper tails of the reference distributions of test statistics. GSL's can abort. */
#pragma once

/* P(Z > z) for a standard normal Z. */
double zi_normal_tail(double z);

/* P(X >= x) for a chi-square X, which with `df` 0 is the point 0. NaN if either is. */
double zi_chi_square_tail(double x, double df);
