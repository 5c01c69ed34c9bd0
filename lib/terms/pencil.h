/* log det(s I + M) as a function of s > 0, for a fixed sparse M with no negative eigenvalue.
 *
 * A small M is diagonalised once, so that a sampler pays only O(n) for each value. */
#pragma once

#include "linalg/factor.h"

typedef struct {
    const zi_pattern *pattern;
    const double *m;
    double *eigenvalues; /* NULL if M is large */
} zi_pencil;

/* One thread's. */
typedef struct zi_pencil_work zi_pencil_work;

/* The pattern and values are borrowed. */
zic_status zi_pencil_init(zi_pencil *pencil, zi_pool *pool, const zi_pattern *pattern,
                          const double *m, zic_error **error);

/* In the form of zi_term_kind's new_work. */
zic_status zi_pencil_new_work(const zi_pencil *pencil, zi_pool *pool, void **work,
                              zic_error **error);

/* `log_det` is NaN if s is lost in rounding. `slope`, the derivative in log s, may be NULL. */
zic_status zi_pencil_log_det(const zi_pencil *pencil, zi_pencil_work *work, double s,
                             double *log_det, double *slope, zic_error **error);
