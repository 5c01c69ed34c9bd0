/* The studentised range of `count` independent normals, on which Tukey's comparisons rest. `df` is
 * that of the variance's estimate, and may be infinite. */
#pragma once

/* P(range / s > q). */
double zi_studentised_range_tail(double q, double count, double df);

/* The q with that `tail`, which is below a half. */
double zi_studentised_range_quantile(double tail, double count, double df);
