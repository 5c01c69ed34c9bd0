/* Fits whose covariance is not the model's own. */
#pragma once

#include "result/fit.h"

#include <zicount/uncertainty.h>

/* A copy that shares the fit's arrays, and may gain notes and replace arrays of its own. */
zic_status zi_fit_derive(const zic_fit *fit, zic_fit **copy, zic_error **error);

/* The same, of the fit as it was before any robust errors. */
zic_status zi_fit_derive_model_based(const zic_fit *fit, zic_fit **copy, zic_error **error);

/* Makes the covariance root middle root', in the latent part too. Reads the lower triangle of
 * `middle`, which is rank by rank, and overwrites it. */
zic_status zi_fit_set_middle(zic_fit *fit, double *middle, zic_error **error);

/* The same from a full matrix F, for the middle F F'. The loadings become root F. */
zic_status zi_fit_set_middle_root(zic_fit *fit, const double *middle_root, zic_error **error);

bool zi_fit_is_robust(const zic_fit *fit);

/* The clusters of a model's rows, numbered from 0 in the order of their codes. */
typedef struct {
    int64_t count;
    int32_t *of_row; /* by the design's rows; -1 for those not fitted */
} zi_clusters;

/* Checks and renumbers a caller's codes. Leaves `of_row` NULL if there are none. */
zic_status zi_clusters_init(zi_clusters *clusters, const zi_blocked_rows *model,
                            const zic_design *design, const int32_t *codes, int64_t length,
                            zi_pool *pool, zic_error **error);

/* Records the clusters that a fit's errors allow for, and warns if they are few. */
void zi_fit_set_clusters(zic_fit *fit, int64_t count);
