/* The steps that turn a sample into a fit. */
#pragma once

#include "estimate/sampler.h"
#include "fit/posterior.h"

/* Sets the parameters' draws, with their means, quantiles and diagnostics. It may be repeated. */
zic_status zi_fit_assess_sample(zic_fit *fit, const zi_joint *joint, const zi_sample *sample,
                                zi_team *team, zic_error **error);

/* Whether those diagnostics pass. */
bool zi_fit_has_mixed(const zic_fit *fit);

/* Then completes fit->posterior, and sets the covariance and the latent part. */
zic_status zi_fit_take_sample(zic_fit *fit, const zi_joint *joint, const zi_sample *sample,
                              zic_error **error);

/* Sets the outcome, the sampler's statistics and its section, with a note on each failed check. */
void zi_fit_judge_sample(zic_fit *fit, const zi_sample *sample);

/* Sets the criteria and the log-likelihood, a block of rows at a time. */
zic_status zi_fit_score_sample(zic_fit *fit, const zic_design *design, const zi_joint *joint,
                               const zi_sample *sample, zi_team *team, zic_error **error);
