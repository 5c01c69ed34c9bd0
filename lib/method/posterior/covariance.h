/* The covariance of a posterior, whichever method found its moments. */
#pragma once

#include "result/estimate.h"

/* The quantiles that a posterior keeps of each parameter: one for every 0.05% of probability. */
enum {
    ZI_POSTERIOR_QUANTILES = 2001
};

typedef struct {
    /* The lower triangle of the covariance of t, which is the parameters on any scale. It gives the
     * correlations, and is overwritten. */
    double *covariance;
    const double *sd; /* of the parameters as reported */
    /* Optional: the covariance with t of `length` other variables, `length` by t. */
    int64_t length;
    const double *cross;
} zi_posterior_moments;

/* Sets the estimate's covariance factor R. With parameters = mean + R z, `loadings` (zeroed, and of
 * the size of `cross`) gains the covariance of the other variables with z. `pool` is for scratch.
 */
zic_status zi_estimate_set_covariance(zi_estimate *estimate, zi_posterior_moments moments,
                                      double *loadings, zi_pool *pool, zic_error **error);
