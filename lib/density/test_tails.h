/* Upper tails of the reference distributions of test statistics. GSL's can abort. */
#pragma once

/* P(Z > z) for a standard normal Z. */
double zi_normal_tail(double z);

/* P(X >= x) for a chi-square X, which with `df` 0 is the point 0. NaN if either is. */
double zi_chi_square_tail(double x, double df);

/* P(F >= x) for an F variable. `denominator_df` may be infinite. */
double zi_f_tail(double x, double numerator_df, double denominator_df);

/* P(T > t) for Student's T, and the t > 0 with that `tail`, which is below a half. `df` may be
 * infinite. */
double zi_student_tail(double t, double df);
double zi_student_quantile(double tail, double df);
