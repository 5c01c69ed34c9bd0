/* The score of overdispersion in a Poisson fit with latent terms. */
#pragma once

#include "result/fit.h"

/* The slope of the marginal log-likelihood in 1 / theta, at 0 and at the fit's estimates. `design`
 * is the one that was fitted. */
zic_status zi_mixed_overdispersion_score(const zic_fit *fit, const zic_design *design,
                                         zi_team *team, double *score, zic_error **error);
