/* Makes a posterior under sampling weights allow for the survey's design. */
#pragma once

#include "latent/joint_prior.h"
#include "result/fit.h"

/* Moves and widens a finished fit of `latent` under `prior`. Without sampling weights it does
 * nothing. */
zic_status zi_fit_allow_for_design(zic_fit *fit, const zi_latent *latent, const zi_prior *prior,
                                   const zic_design *design, zi_team *team, zic_error **error);
