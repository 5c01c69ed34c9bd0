/* What the information at a maximum says: which parameters lie at a limit, and the covariance of
 * the rest. */
#pragma once

#include "likelihood/problem.h"
#include "linalg/covariance.h"
#include "optimise/search.h"

#include <zicount/fit.h>

/* The simpler models that a maximum can reduce to, as bits. */
enum {
    ZI_LIMIT_NO_ZERO_PART = 1,
    ZI_LIMIT_HIGH_DISPERSION = 2, /* the dispersion predictor is plus infinity */
    ZI_LIMIT_LOW_DISPERSION = 4,
    ZI_LIMIT_ABOVE_LOCAL = 8 /* a restart left a lower maximum whose zero part was finite */
};

/* In the user's coordinates; hyperparameters, which follow the basis, pass through unchanged. */
typedef struct {
    int64_t size;
    int32_t outcome; /* ZIC_OUTCOME */
    unsigned limits;
    int32_t *flags;         /* ZIC_FLAG */
    double *estimate;       /* 0 if aliased */
    double *flat;           /* an uneven sum of the flat directions, in working coordinates */
    double inflation_bound; /* as in inflation_bound.h; NaN unless a constant one has vanished */
    /* In working coordinates. At a limit it is a generalised inverse of the information, which is
     * right for every function of the parameters that stays finite. */
    zi_covariance covariance;

    /* The rest is private. */
    zi_bordered factor;
    double *scale, *work;
    bool *moved;
} zi_boundary_analysis;

/* The caller checks the pool. */
void zi_boundary_analysis_init(zi_boundary_analysis *inference, zi_pool *pool, int64_t size,
                               const zi_block_pattern *pattern);

/* Reads the end of a search. It may evaluate the objective, and its gradient. */
zic_status zi_analyse_boundary(zi_boundary_analysis *inference, const zi_problem *problem,
                               const zi_search *search, zic_error **error);

/* Marks one coordinate for each flat direction among the first `count`. With those held, a further
 * search stays at the same limits. */
void zi_boundary_hold_flat(const zi_boundary_analysis *inference, int64_t count, bool *held);

/* Gives the analysis of such a search the limits that its held coordinates hide. */
void zi_boundary_keep_limits(zi_boundary_analysis *inference, const zi_boundary_analysis *before,
                             int64_t count);
