/* The steps that turn a sample into a fit. */
#pragma once

#include "estimate/sampler.h"
#include "fit/posterior.h"

/* Sets fit->posterior, the estimates with their covariance, quantiles and diagnostics, and the
 * latent part. */
zic_status zi_fit_take_sample(zic_fit *fit, const zi_joint *joint, const zi_sample *sample,
                              zi_team *team, zic_error **error);

/* Sets the outcome, the sampler's statistics and its section, with a note on each failed check. */
void zi_fit_judge_sample(zic_fit *fit, const zi_sample *sample);

/* Sets the criteria and the log-likelihood, a block of rows at a time. */
zic_status zi_fit_score_sample(zic_fit *fit, const zic_design *design, const zi_joint *joint,
                               const zi_sample *sample, zi_team *team, zic_error **error);
