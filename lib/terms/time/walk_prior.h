/* The prior of a random walk of the first or second order on knots x with any gaps (Lindgren and
 * Rue 2008), in closed form, as its precision is too ill-conditioned to factorise on many knots.
 *
 * The differences d = D u of that order are independent with variances v, so R = D' V^-1 D. The
 * null space N of D holds the constant, and for the second order the line. With the knots' weights
 * W, the walk is constrained by C u = N' W u = 0. */
#pragma once

#include "linalg/sparse.h"

typedef struct {
    int32_t order, count;
    const double *x;      /* ascending, with a weighted mean of 0 and a span of 1 */
    const double *weight; /* positive */
    /* Set by zi_walk_prior_init. R is multiplied by `scale`, which makes the weighted geometric
     * mean of the variances 1 (Sorbye and Rue 2014). */
    double scale, log_det, norms[2];
    double *values; /* on a band of the walk's order */
    zi_constraints constraints;
} zi_walk_prior;

/* Completes a prior whose first four members are set. The caller checks the pool. */
void zi_walk_prior_init(zi_walk_prior *prior, zi_pool *pool, const zi_pattern *band);

/* u becomes `variance` times the covariance times u. */
void zi_walk_prior_solve(const zi_walk_prior *prior, double variance, double *u);
