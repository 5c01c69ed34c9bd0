/* Averages over normal effects in a block's predictors, by the trapezoidal rule. For these
 * integrands it converges as fast as Gauss-Hermite, and its step can follow a narrow pmf. */
#pragma once

#include "density/distribution.h"
#include "predict/predictors.h"

/* Steps through the points `block->predictor + factor z`. */
typedef struct {
    zi_rows rows; /* the current point; `y` is not set */
    double weight, z[ZI_DESIGN_PARTS];
    /* Whether the zero part's own dimension is already averaged over. A slope in the point's zero
     * predictor is then multiplied by `zero_gain`, and its z[ZI_ZERO] is each row's `zero_z`. */
    bool collapsed;
    double zero_gain[ZI_STRIDE], zero_z[ZI_STRIDE];
    /* The rest is private. */
    zi_predictors *block;
    int zero_reach;
    bool slopes, zero_settled;
    const zi_triangle *factor;
    double radius, total, step[ZI_DESIGN_PARTS], shifted[ZI_DESIGN_PARTS][ZI_STRIDE];
    int reach[ZI_DESIGN_PARTS];
    int64_t next, count;
} zi_nodes;

/* What is averaged. Every probability and moment about a point is linear in pi. */
enum {
    ZI_NODES_ANY,
    ZI_NODES_LINEAR,
    ZI_NODES_LINEAR_WITH_SLOPES
};

/* A NULL `factor` gives one node. `largest` is the largest count whose probability is averaged, or
 * 0 for a smooth function. */
void zi_nodes_start(zi_nodes *nodes, zi_predictors *block, const zi_triangle *factor,
                    double largest, int integrand);
bool zi_nodes_next(zi_nodes *nodes);

/* Makes the current point one random draw of z, of weight 1. */
void zi_nodes_draw(zi_nodes *nodes, zi_predictors *block, const zi_triangle *factor,
                   zi_random *random);

zi_rows zi_predictors_rows(const zi_predictors *block);

/* Starts block->walk on these rows. */
bool zi_predictors_walk(zi_predictors *block, const zi_rows *rows);

/* One row's distribution, with `predictor` moved by `shift`. */
zi_distribution zi_rows_distribution(const zi_kernel *kernel, const zi_rows *rows, int row,
                                     int predictor, double shift);

/* The step of central differences in a predictor. */
#define ZI_PREDICTOR_STEP 1e-5
