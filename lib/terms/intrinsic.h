/* Intrinsic fields, whose structure R is singular until constraints remove its null space. */
#pragma once

#include "linalg/sparse.h"

typedef struct {
    double *values; /* the scaled R, with a trace on its diagonal that makes it definite */
    double log_det; /* under the constraints */
    double *scale;  /* what R was multiplied by, in each group */
    double total_variance;
} zi_intrinsic;

/* Scales R, in place, so that in each of its independent groups the geometric mean of the
 * variances is 1 (Sorbye and Rue 2014). `group` is NULL for one group. `label` is for errors. */
zic_status zi_intrinsic_init(zi_intrinsic *intrinsic, zi_pool *pool, const char *label,
                             const zi_pattern *pattern, double *structure,
                             const zi_constraints *constraints, const int32_t *group,
                             int32_t groups, zic_error **error);

/* The pattern with `extra` more effects that have no neighbours. The caller checks the pool. */
zi_pattern zi_pattern_extended(zi_pool *pool, const zi_pattern *pattern, int32_t extra);
