/* Samples with replacement of a model's rows or clusters, as multipliers of its weights. */
#pragma once

#include "base/random.h"
#include "variance/robust.h"

/* Immutable, so threads may share it. */
typedef struct {
    const zi_blocked_rows *model;
    zi_clusters clusters;
    int64_t units;     /* clusters, or else rows */
    int64_t *slots;    /* of the rows, in the design's order */
    double *frequency; /* of each unit; NULL if all are 1 */
    double total;
    int64_t *unit_of; /* for each observation, where frequencies are few and whole; else NULL */
} zi_resampler;

zic_status zi_resampler_init(zi_resampler *resampler, const zi_blocked_rows *model,
                             const zic_design *design, zi_clusters clusters, zi_pool *pool,
                             zic_error **error);

/* Fills a multiplier for each slot of the model. `counts` is scratch for `units` values. */
void zi_resampler_draw(const zi_resampler *resampler, zi_random *random, double *counts,
                       double *multipliers);
