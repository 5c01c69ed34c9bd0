/* The numbers of a supernodal Cholesky factor, whose structure CHOLMOD has found. CHOLMOD's own
 * code opens OpenMP regions and reads the clock at every update, which is a third of its time on
 * the many small panels of a field. */
#pragma once

#include "linalg/panel_ops.h"

/* One thread's. */
typedef struct {
    const zi_panel_ops *ops;
    double *values, *work;
    /* By panel: the first of the earlier ones that wait to update it; the next in that list; and
     * the first of its own rows that has updated no panel yet. */
    int32_t *head, *next, *done;
    int32_t *local, *target; /* the place of a row in the panel at hand, and those of an update's */
} zi_supernodal;

/* Sets l->values. The caller checks the pool. */
void zi_supernodal_init(zi_supernodal *self, zi_pool *pool, zi_panels *l);

/* Factorises the lower triangle `a`, whose rows need not ascend. False unless it is definite. */
bool zi_supernodal_factorise(const zi_supernodal *self, const zi_panels *l, const zi_pattern *a,
                             const double *values);
