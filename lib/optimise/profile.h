/* The ends of a profile-likelihood interval for a linear function a'x of any objective's
 * coordinates. */
#pragma once

#include "linalg/covariance.h"
#include "optimise/objective.h"

typedef struct {
    const zi_objective *objective;
    const double *x;                 /* the maximum */
    const zi_covariance *covariance; /* there */
    double z;                        /* the interval ends where twice the loss is z^2 */
    const zi_block_pattern *pattern; /* of the objective's information; may be NULL */
    bool rough;                      /* the objective's information is only an approximation */
    double reach; /* the furthest that a'x can move, where |a| = 1; 0 for no limit */
} zi_profile;

/* The end on one `side`, 1 or -1: infinite if the loss stays smaller, and NaN if the search fails.
 * `regular` says that a'x has a standard error. */
zic_status zi_profile_end(const zi_profile *profile, const double *a, bool regular, double side,
                          double *end, zic_error **error);
