/* The joint prior of a model's working coefficients and hyperparameters, for NUTS and INLA. */
#pragma once

#include "base/text.h"
#include "likelihood/bayes_options.h"
#include "likelihood/model.h"

struct zi_latent;

/* Immutable, so threads may share it. Its coordinates are the basis's, then the hyperparameters. */
typedef struct {
    int64_t size;
    /* The rest is private. */
    const zi_basis *basis;
    int64_t factor_count;
    struct zi_prior_factor *factors;
    double log_jacobian;
} zi_prior;

/* Applies the user's rules and the defaults. `latent` is NULL without latent terms. The prior lives
 * in `pool`, and borrows the model and the design. */
zic_status zi_prior_init(zi_prior *prior, zi_pool *pool, const zi_bayes_options *options,
                         const zi_model *model, const zic_design *design,
                         const struct zi_latent *latent, zic_error **error);

/* The normalised log density of the working coordinates that are not aliased. Adds its gradient to
 * `gradient`, and minus its Hessian to the full size by size `information`; either may be NULL. */
double zi_prior_log_density(const zi_prior *prior, const double *x, double *gradient,
                            double *information);

/* Adds the summary's section that lists the priors. */
void zi_prior_describe(const zi_prior *prior, zi_text *text);
