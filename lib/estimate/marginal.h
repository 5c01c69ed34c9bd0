/* Maximum likelihood with latent terms: the search that Laplace and quadrature share. */
#pragma once

#include "estimate/laplace.h"
#include "estimate/search.h"
#include "likelihood/spec.h"

/* Fills x with the fit without latent terms, and the hyperparameters' starts. */
zic_status zi_marginal_start(const zi_latent *latent, zi_team *team, double *x, zic_error **error);

/* Climbs from search->x on an objective whose gradient is exact and whose information is rough,
 * until a step promises less than `gain`. The information is left corrected by secants. */
zic_status zi_marginal_approach(zi_search *search, const zi_objective *objective, double gain,
                                zic_error **error);

/* The same to the top. Once converged, the information is that of differences of the gradient. */
zic_status zi_marginal_climb(zi_search *search, const zi_objective *objective,
                             const zi_latent *latent, zic_error **error);
