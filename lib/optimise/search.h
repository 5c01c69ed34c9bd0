/* The state of a search for a maximum, which Newton's method and EM both advance. */
#pragma once

#include "optimise/objective.h"
#include "optimise/trust_region.h"

/* Pairs of steps and gradient changes that correct an old information matrix. */
enum {
    ZI_SECANT_PAIRS = 12
};

/* The user's; 0 leaves either to the search. */
typedef struct {
    double tolerance;   /* as step_tolerance in zi_newton_options */
    int64_t iterations; /* over all the searches made */
} zi_search_limits;

typedef struct {
    int64_t size;
    zi_search_limits limits; /* the caller's to set */
    double *x;
    zi_derivatives at;                             /* once converged, the information is exact */
    int64_t iterations, evaluations, informations; /* summed over the searches made */
    bool converged;
    bool exhausted; /* the last search ran out of iterations */
    /* The rest is private. */
    double *trial_x, *last_step, *pair_steps, *pair_changes;
    zi_derivatives trial;
    zi_trust_step step;
} zi_search;

/* Starts at x = 0. `pattern` is the information's, or NULL if that is dense. The caller checks the
 * pool. */
void zi_search_init(zi_search *search, zi_pool *pool, int64_t size,
                    const zi_block_pattern *pattern);

/* Whether the user's limit on iterations is reached. */
static inline bool zi_search_is_spent(const zi_search *search)
{
    return search->limits.iterations > 0 && search->iterations >= search->limits.iterations;
}

/* The first radius of a trust region. Coordinates are of order 1, and all of them move at once. */
double zi_search_first_radius(const zi_search *search);

/* Evaluates at `x`, so that no step moves a frozen coordinate. A failed value is minus infinity. */
zic_status zi_search_evaluate(zi_search *search, const zi_objective *objective, const double *x,
                              int want, zi_derivatives *result, zic_error **error);

/* Evaluates at x + scale s, into `trial`. */
zic_status zi_search_try(zi_search *search, const zi_objective *objective, double scale, int want,
                         zic_error **error);

/* Moves to the trial point, which was evaluated with `want`. */
void zi_search_accept(zi_search *search, int want);

/* Copies the point, its derivatives and whether it has converged. */
void zi_search_copy(zi_search *target, const zi_search *source);
