/* Maximum likelihood for fixed effects: a first search, EM if that fails, further starts, and the
 * covariance. */
#pragma once

#include "likelihood/boundary_analysis.h"
#include "model/spec.h"

/* One serves any number of problems of its size, with no further allocation. */
typedef struct {
    zi_search search; /* at the maximum, in working coordinates */
    zi_boundary_analysis inference;
    double loglik;    /* without the penalty */
    double height;    /* the maximum with the penalty, before any dispersion_adjustment.h */
    double shrinkage; /* as zi_penalty_shrinkage */
    bool stabilised;  /* by the default estimator */
    zi_search rival;
} zi_maximum;

/* The caller checks the pool. */
void zi_maximum_init(zi_maximum *maximum, zi_pool *pool, int64_t size,
                     const zi_block_pattern *pattern);

/* Where a search begins. After a warm start that fails, the usual ones are tried. */
enum {
    ZI_START_COLD,
    ZI_START_POINT,      /* at maximum->search.x */
    ZI_START_INFORMATION /* there, with search.at.information as a first approximation */
};

/* Follows the spec's method (Newton or EM), estimator and restarts. */
zic_status zi_maximise(zi_maximum *maximum, const zi_problem *problem, const zic_spec *spec,
                       int start, zic_error **error);
