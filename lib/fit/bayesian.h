/* What both methods for a posterior start and end with. */
#pragma once

#include "estimate/prior.h"
#include "fit/fit.h"

/* The terms lie in the fit's pool, and may number 0. */
typedef struct {
    zi_pool pool;
    zi_model model;
    zi_terms terms;
    zi_latent latent;
    zi_prior prior;
} zi_bayesian;

/* Also lays out the fit's parameters, flags the aliased ones and records the rows. Free it even
 * after a failure. */
zic_status zi_bayesian_init(zi_bayesian *bayesian, zic_fit *fit, const zic_design *design,
                            zi_team *team, zic_error **error);
void zi_bayesian_free(zi_bayesian *bayesian);

/* Adds the summary's section on the priors. */
void zi_fit_describe_prior(zic_fit *fit, const zi_prior *prior);
