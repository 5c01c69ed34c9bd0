/* The sums over points from which an INLA fit is made. */
#pragma once

#include "method/inla/integration.h"
#include "result/estimate.h"

/* The moments of the parameters and effects. */
typedef struct zi_inla_mixture zi_inla_mixture;

/* NULL if the pool fails. */
zi_inla_mixture *zi_inla_mixture_new(zi_pool *pool, const zi_inla_conditional *conditional);
zic_status zi_inla_mixture_add(zi_inla_mixture *mixture, const zi_inla_conditional *conditional,
                               double weight, zic_error **error);

/* Sets the estimates, their covariance and quantiles. */
zic_status zi_estimate_take_mixture(zi_estimate *estimate, zi_inla_mixture *mixture, zi_inla *inla,
                                    zic_error **error);

/* Then sets the fit's latent part. It moves the conditional. */
zic_status zi_fit_take_mixture_effects(zic_fit *fit, const zi_inla_mixture *self, zi_inla *inla,
                                       zic_error **error);

/* The moments of each row's log-likelihood and predictors. */
typedef struct zi_inla_row_sums zi_inla_row_sums;

/* NULL if the pool fails. */
zi_inla_row_sums *zi_inla_row_sums_new(zi_pool *pool, const zi_inla_conditional *conditional,
                                       bool sampling_weights);
zic_status zi_inla_row_sums_add(zi_inla_row_sums *sums, const zi_inla_conditional *conditional,
                                double weight, zic_error **error);

/* Sets DIC, WAIC, LOOIC and the log-likelihood, once the fit has its latent part. */
zic_status zi_fit_take_row_sums(zic_fit *fit, const zi_inla_row_sums *sums, int64_t design_rows,
                                zic_error **error);
