/* Draws from the normal approximation to a fit's parameters and effects, in fitted_latent.h. */
#pragma once

#include "result/fitted_latent.h"

/* The factor of a fit's H, in `pool`; NULL if that is not positive definite. */
zic_status zi_fit_factorise_effects(const zic_fit *fit, zi_pool *pool, zi_factor **factor,
                                    zic_error **error);

/* One thread's. */
typedef struct zi_gaussian_draws zi_gaussian_draws;

/* Drawing the effects too costs a factorisation. */
zic_status zi_gaussian_draws_new(zi_pool *pool, const zic_fit *fit, bool with_effects,
                                 zi_gaussian_draws **draws, zic_error **error);

/* Fills the fit's coefficients, its working hyperparameters unless `hyper` is NULL, and the effects
 * if they were asked for. */
void zi_gaussian_draws_next(zi_gaussian_draws *draws, zi_random *random, double *parameters,
                            double *hyper, double *effects);

/* Draws the effects alone, given that the parameters are at their estimates. */
void zi_gaussian_draws_effects(zi_gaussian_draws *draws, zi_random *random, double *effects);

/* x becomes H^-1 x. False, with x as it was, if the fit has no H. */
bool zi_gaussian_draws_solve(zi_gaussian_draws *draws, double *x);
