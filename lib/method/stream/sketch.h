/* A few artificial rows whose columns have the means and covariances of any number of real ones.
 *
 * A model's basis depends on nothing else, so the model of these rows has the centres, scales and
 * aliased columns that a model of all the real rows would have. */
#pragma once

#include "method/stream/chunk.h"
#include "method/stream/processes.h"

/* Columns over some rows. R' R is their matrix of centred cross-products: keeping the triangular R
 * instead leaves the condition number unsquared. */
typedef struct {
    int64_t width;
    double *weight, *mean, *root; /* row j of R is at root + j * width */
} zi_spread;

/* The two sides of the hurdle are kept apart, as only one may inform a part. */
typedef struct {
    zi_spread spreads[ZI_DESIGN_PARTS][2];
    int64_t length, widest;
    double *numbers, *row; /* `numbers` holds all the spreads */
} zi_sketch;

/* For the columns of `design` that the kernel uses. The caller checks the pool. */
void zi_sketch_init(zi_sketch *sketch, zi_pool *pool, const zi_kernel *kernel,
                    const zic_design *design);

zic_status zi_sketch_add(zi_sketch *sketch, const zi_chunk *chunk, zi_team *team,
                         zic_error **error);

/* Makes it the sketch of all the peers' rows, the same to the bit on each. */
zic_status zi_sketch_gather(zi_sketch *sketch, zi_exchange *exchange, zic_error **error);

/* The model of the artificial rows, of which only the kernel and basis mean anything. `*model`
 * starts as {0}; free it even after a failure. */
zic_status zi_sketch_model(const zi_sketch *sketch, const zi_response_distribution *law,
                           zi_team *team, zi_blocked_rows *model, zic_error **error);
