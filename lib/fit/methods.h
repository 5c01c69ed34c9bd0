/* The methods of estimation, each a zi_method in a file of its own. */
#pragma once

#include "fit/fit.h"

/* Newton and EM. */
zic_status zi_fit_fixed(zic_fit *fit, const zic_design *design, zi_team *team, zic_error **error);

zic_status zi_fit_quadrature(zic_fit *fit, const zic_design *design, zi_team *team,
                             zic_error **error);
zic_status zi_fit_laplace(zic_fit *fit, const zic_design *design, zi_team *team, zic_error **error);
zic_status zi_fit_inla(zic_fit *fit, const zic_design *design, zi_team *team, zic_error **error);
zic_status zi_fit_nuts(zic_fit *fit, const zic_design *design, zi_team *team, zic_error **error);

/* Whether the design's latent terms are few enough for quadrature to be the default. */
bool zi_quadrature_suits(const zic_design *design);
