/* Pointwise likelihoods and simulated responses, for analyses that run on a team of their own. */
#pragma once

#include "result/fit.h"

/* zic_prediction_pointwise_loglik, given the fitted effects. `loglik` holds design->rows values. */
zic_status zi_fit_pointwise_loglik(const zic_fit *fit, const zic_design *design, zi_team *team,
                                   double *loglik, zic_error **error);

/* One replicate of zic_prediction_simulate, with every latent effect drawn anew. */
zic_status zi_fit_simulate(const zic_fit *fit, const zic_design *design, uint64_t seed,
                           int64_t replicate, zi_team *team, double *counts, zic_error **error);
