/* Each row's score at one point, from a pass, and the sums that sandwich covariances are made of.
 */
#pragma once

#include "likelihood/pass.h"

typedef struct {
    const zi_blocked_rows *model;
    double *values; /* in each predictor and without weights, at zi_scores_at */
    zi_block_work *work;
} zi_scores;

/* At the working coordinates `x`. The scores live in the pool. */
zic_status zi_scores_init(zi_scores *scores, const zi_blocked_rows *model, const double *x,
                          zi_team *team, zi_pool *pool, zic_error **error);

/* Adds each row's weighted score, over the basis, to its cluster's column of `sums`. The clusters
 * are by the design's rows. */
void zi_scores_sum_by_cluster(const zi_scores *scores, const int32_t *cluster_of_row, double *sums);

/* The sum over rows of the scores' outer products. A frequency w counts a row's product w times,
 * and a `sampling` weight multiplies its score. */
void zi_scores_outer_products(const zi_scores *scores, bool sampling, const zi_information *sum);
