/* Maximum likelihood with latent terms: the search that Laplace and quadrature share. */
#pragma once

#include "method/laplace/laplace.h"
#include "model/spec.h"
#include "optimise/secant.h"

/* Fills x with the fit without latent terms, and the hyperparameters' starts. */
zic_status zi_marginal_start(const zi_latent *latent, zi_team *team, double *x, zic_error **error);

/* Climbs from search->x to the top. Once converged, the information is that of differences of the
 * gradient. */
zic_status zi_marginal_climb(zi_search *search, const zi_objective *objective,
                             const zi_latent *latent, zic_error **error);
