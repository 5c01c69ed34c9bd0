/* Intrinsic fields, whose structure R is singular until constraints remove its null space. */
#pragma once

#include "linalg/sparse.h"

typedef struct {
    double *values; /* the scaled R */
    double log_det; /* under the constraints */
    double *scale;  /* what R was multiplied by, in each group */
    double total_variance;
} zi_intrinsic;

/* Scales R, in place, so that in each of its independent groups the geometric mean of the
 * variances is 1 (Sorbye and Rue 2014). `label` is for errors. */
zic_status zi_intrinsic_init(zi_intrinsic *intrinsic, zi_pool *pool, const char *label,
                             const zi_pattern *pattern, double *structure,
                             const zi_constraints *constraints, const int32_t *group,
                             int32_t groups, zic_error **error);
