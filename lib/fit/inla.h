/* The sums over slices from which an INLA fit is made. */
#pragma once

#include "estimate/inla.h"
#include "fit/fit.h"

/* The moments of the parameters and effects. */
typedef struct zi_mixture zi_mixture;

/* NULL if the pool fails. */
zi_mixture *zi_mixture_new(zi_pool *pool, const zi_slice *slice);
zic_status zi_mixture_add(zi_mixture *mixture, const zi_slice *slice, double weight,
                          zic_error **error);

/* Sets the estimates, their covariance and quantiles, and the latent part. It moves the slice. */
zic_status zi_fit_take_mixture(zic_fit *fit, zi_mixture *mixture, zi_inla *inla, zic_error **error);

/* The moments of each row's log-likelihood and predictors. */
typedef struct zi_row_sums zi_row_sums;

/* NULL if the pool fails. */
zi_row_sums *zi_row_sums_new(zi_pool *pool, const zi_slice *slice, bool sampling_weights);
zic_status zi_row_sums_add(zi_row_sums *sums, const zi_slice *slice, double weight,
                           zic_error **error);

/* Sets DIC, WAIC and the log-likelihood, once the fit has its latent part. */
zic_status zi_fit_take_row_sums(zic_fit *fit, const zi_row_sums *sums, double total,
                                int64_t design_rows, zic_error **error);
