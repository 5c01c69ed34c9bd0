/* One row's whole distribution: a family under a zero mechanism, at given parameters. Counts are
 * doubles. Nothing here allocates or fails; NaN parameters give NaN results. */
#pragma once

#include "base/random.h"
#include "density/kernel.h"

/* The family, renormalised on each side of the threshold (0 unless a hurdle moves it). */
typedef struct {
    const zi_family *family;
    zi_parameters parameters;
    int32_t zeros;
    double threshold;
    zi_tails pi;    /* pi and 1 - pi; 0 and 1 where there is no zero part */
    zi_tails sides; /* the family's tails at the threshold; hurdle and truncated only */
} zi_distribution;

/* Predictors that the kernel does not use are ignored, as is `trials` unless the family needs it.
 */
zi_distribution zi_distribution_at(const zi_kernel *kernel, const double predictor[ZI_PREDICTORS],
                                   double trials);

/* The same from the natural scale. */
zi_distribution zi_distribution_of(const zi_kernel *kernel, const zi_parameters *parameters,
                                   zi_tails pi);

/* log P(Y = y) to full relative accuracy; minus infinity off the support. */
double zi_distribution_log_pmf(const zi_distribution *distribution, double y);

/* P(Y <= y) and P(Y > y), each to full relative accuracy, for any real y. */
zi_tails zi_distribution_tails(const zi_distribution *distribution, double y);

/* The least count y with P(Y <= y) >= p or, if `upper`, with P(Y > y) <= p. */
double zi_distribution_quantile(const zi_distribution *distribution, double p, bool upper);

/* Either may be infinite. */
zi_moments zi_distribution_moments(const zi_distribution *distribution);

double zi_distribution_draw(const zi_distribution *distribution, zi_random *random);

/* P(Y = y) for y = 0, ..., count - 1, at a few nanoseconds each. */
void zi_distribution_pmf_run(const zi_distribution *distribution, int64_t count, double *pmf);
