/* The REML criterion of the smoothing parameters, for a log-likelihood that is replaced by its
 * quadratic expansion at a point. It needs no rows, so it is cheap to maximise.
 *
 * With information H, the effects' diagonal precision Q(r) and V = (H + Q)^-1, the coefficients
 * have the mode b = V z, and up to a constant
 *
 *     R(r) = (z' b / phi + log det Q - log det (H + Q) - c' b) / 2.
 *
 * The last term is how log det (H + Q) follows b through H, to first order. With it, R has the
 * gradient of the Laplace approximation itself (Wood 2011) once the point is the mode. The scale
 * phi is 1 for a likelihood, and otherwise the scores' variance relative to the information. */
#pragma once

#include "optimise/search.h"
#include "terms/terms.h"

typedef struct {
    const zi_terms *terms;
    int64_t size, fixed; /* of all coordinates, and of those before the effects */
    const bool *held;    /* coordinates that are not integrated over */
    double phi;          /* the caller's to set; it starts as 1 */
    double *c;           /* the caller's to set; it starts as 0 */
    /* After an evaluation: V, which is 0 where held, and the diagonal of Q. */
    double *v, *q;
    zi_search search; /* its point is r, the working hyperparameters */
    /* The rest is private. */
    double *h, *z, *b, *vc, *factor, *slope, *share, *kept;
} zi_smoothing_problem;

/* Starts from the terms' own values. The caller checks the pool. */
void zi_smoothing_problem_init(zi_smoothing_problem *problem, zi_pool *pool, const zi_terms *terms,
                               int64_t fixed, const bool *held);

/* Fills the diagonal of Q at r, for every coordinate. */
void zi_smoothing_precisions(const zi_terms *terms, int64_t fixed, const double *r, double *q);

/* Adds -(dQ / dr) u to a column for each hyperparameter: how it pulls on the effects' mode. */
void zi_smoothing_add_pulls(const zi_terms *terms, const double *r, const double *u, double *pulls);

/* Takes the log-likelihood's derivatives at x. Any upward curvature counts as none. */
zic_status zi_smoothing_problem_expand(zi_smoothing_problem *problem, const double *x,
                                       const zi_derivatives *at, zic_error **error);

/* Evaluates R at the search's point, with its derivatives. */
zic_status zi_smoothing_problem_evaluate(zi_smoothing_problem *problem, zic_error **error);

/* Moves the search to a maximum, and gives the rise in R. An sd near 0 is tried again from further
 * out: from its start if `widely`. */
zic_status zi_smoothing_problem_maximise(zi_smoothing_problem *problem, bool widely, double *gain,
                                         zic_error **error);

/* Makes a symmetric matrix's eigenvalues at least `least`. */
zic_status zi_raise_eigenvalues(int64_t n, double *a, double least, zic_error **error);
