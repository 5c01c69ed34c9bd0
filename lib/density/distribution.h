/* One row's whole distribution: a family under a zero mechanism, at given parameters. Counts are
 * doubles, and a positive amount has a density in place of a probability. Nothing here allocates or
 * fails; NaN parameters give NaN results. */
#pragma once

#include "base/random.h"
#include "density/kernel.h"

/* Where there is no such distribution, the parameters are NaN. */
typedef struct {
    const zi_family *family;
    zi_parameters parameters;
    int32_t zeros;
    double threshold;
    zi_tails pi;        /* pi and 1 - pi; 0 and 1 where there is no zero part */
    zi_tails log_sides; /* the family's log tails at the threshold, where it is renormalised */
} zi_distribution;

/* Predictors that the kernel does not use are ignored, as is `trials` unless the family needs it.
 */
zi_distribution zi_distribution_at(const zi_kernel *kernel, const double predictor[ZI_PREDICTORS],
                                   double trials);

/* Fills in the rest of a distribution whose `parameters` are complete. */
void zi_distribution_settle(zi_distribution *d, const zi_kernel *kernel, zi_tails pi);

/* log P(Y = y) to full relative accuracy; minus infinity off the support. */
double zi_distribution_log_pmf(const zi_distribution *d, double y);

/* P(Y <= y) and P(Y > y), each to full relative accuracy, for any real y. */
zi_tails zi_distribution_tails(const zi_distribution *d, double y);

/* The least count y with P(Y <= y) >= p or, if `upper`, with P(Y > y) <= p. */
double zi_distribution_quantile(const zi_distribution *d, double p, bool upper);

/* Either may be infinite. */
zi_moments zi_distribution_moments(const zi_distribution *d);

double zi_distribution_draw(const zi_distribution *d, zi_random *random);

/* The family's own f(y) for y = first, ..., first + count - 1, divided by exp(log_scale). This and
 * the next are only for counts. */
void zi_family_pmf_run(const zi_distribution *d, double first, int64_t count, double log_scale,
                       double *pmf);

/* P(Y = y) for y = 0, ..., count - 1, at a few nanoseconds each. */
void zi_distribution_pmf_run(const zi_distribution *d, int64_t count, double *pmf);
