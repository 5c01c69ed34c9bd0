/* The joint prior of a model's working coefficients and hyperparameters, for NUTS and INLA. */
#pragma once

#include "latent/latent.h"
#include "optimise/penalised.h"
#include "prior/distribution.h"

/* The prior of one parameter, whose unbounded coordinate is a linear form in the working ones. */
typedef struct {
    int32_t part; /* ZIC_PART */
    const char *name;
    bool centred; /* of an intercept, at the means of the other columns */
    zi_prior_law stated;
    zi_scalar_prior scalar;
    int64_t count, *index;
    double *weight;
} zi_prior_factor;

/* Immutable, so threads may share it. Its coordinates are the basis's, then the hyperparameters. */
typedef struct {
    int64_t size, factor_count;
    zi_prior_factor *factors;
    double log_jacobian;
} zi_prior;

/* Applies the user's rules and the defaults. `terms` is NULL without latent terms. The prior lives
 * in `pool`, and borrows names from the design and the terms. */
zic_status zi_prior_init(zi_prior *prior, zi_pool *pool, const zi_bayes_options *options,
                         const zi_blocked_rows *model, const zic_design *design,
                         const zi_terms *terms, zic_error **error);

/* The normalised log density of the working coordinates that are not aliased. Adds its gradient to
 * `gradient`, and minus its Hessian to the dense `information`; either may be NULL. */
double zi_prior_log_density(const zi_prior *prior, const double *x, double *gradient,
                            const zi_information *information);

/* A log-likelihood over the prior's coordinates, plus the log prior. */
zi_penalised zi_prior_penalise(const zi_prior *prior, zi_objective likelihood);

/* Minus the second derivative of that log density along a direction. */
double zi_prior_curvature(const zi_prior *prior, const double *x, const double *direction);

/* Adds the summary's section that lists the priors. */
void zi_prior_describe(const zi_prior *prior, zi_text *text);
