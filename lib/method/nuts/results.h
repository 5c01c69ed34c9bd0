/* The steps that turn a sample into a fit. */
#pragma once

#include "criteria/pointwise.h"
#include "method/nuts/sampler.h"
#include "result/estimate.h"

/* Sets the parameters' draws, with their means, quantiles and diagnostics. It may be repeated. */
zic_status zi_estimate_assess_sample(zi_estimate *estimate, const zi_nuts_target *target,
                                     const zi_sample *sample, zi_team *team, zic_error **error);

/* Whether those diagnostics pass. */
bool zi_estimate_has_mixed(const zi_estimate *estimate);

/* Then completes the draws, and sets the covariance. `hyper_root` is zeroed, and as in
 * zi_fitted_latent. */
zic_status zi_estimate_take_sample(zi_estimate *estimate, const zi_nuts_target *target,
                                   const zi_sample *sample, double *hyper_root, zic_error **error);

/* Sets the fit's latent part. `pool` is for scratch. */
zic_status zi_fit_take_sampled_effects(zic_fit *fit, const zi_nuts_target *target,
                                       const zi_sample *sample, zi_pool *pool, zic_error **error);

/* Sets the outcome, the sampler's statistics and its section, with a note on each failed check. */
void zi_fit_judge_sample(zic_fit *fit, const zi_sample *sample);

/* Sets the criteria and the log-likelihood, a block of rows at a time. */
zic_status zi_fit_score_sample(zic_fit *fit, const zic_design *design, const zi_nuts_target *target,
                               const zi_sample *sample, zi_team *team, zic_error **error);

/* Replaces the leave-one-out terms of a model with latent terms that has a Pareto k above
 * `threshold`. */
zic_status zi_integrate_left_out(zi_pointwise *pointwise, double threshold,
                                 const zi_nuts_target *target, const zi_sample *sample,
                                 bool sampling_weights, zi_team *team, zic_error **error);
