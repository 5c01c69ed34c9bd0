/* Moves and widens a posterior in place: its means, covariance, quantiles and any draws. The
 * coefficients change linearly, and each hyperparameter on the scale on which it is unbounded. */
#pragma once

#include "linalg/dense.h"
#include "result/fitted_latent.h"

/* `shift` is in working coordinates, and `effect_shift` moves the effects. `pool` is for scratch.
 */
zic_status zi_posterior_shift(zic_fit *fit, const zi_standardisation *basis, const double *shift,
                              const double *effect_shift, zi_pool *pool, zic_error **error);

/* Multiplies the covariance's factor by the square `middle_root`. Drawn effects follow the working
 * coefficients by `sensitivity`, as zi_laplace_sensitivity gives it. */
zic_status zi_posterior_rescale(zic_fit *fit, const zi_standardisation *basis,
                                const double *middle_root, const double *sensitivity, zi_pool *pool,
                                zic_error **error);
