/* Draws from the normal approximation to a fit's parameters and effects, in fitted_latent.h. */
#pragma once

#include "result/fitted_latent.h"

/* One thread's. */
typedef struct zi_gaussian_draws zi_gaussian_draws;

/* Drawing the effects too costs a factorisation. */
zic_status zi_gaussian_draws_new(zi_pool *pool, const zic_fit *fit, bool with_effects,
                                 zi_gaussian_draws **draws, zic_error **error);

/* Fills the fit's coefficients, and the effects if they were asked for. */
void zi_gaussian_draws_next(zi_gaussian_draws *draws, zi_random *random, double *parameters,
                            double *effects);
