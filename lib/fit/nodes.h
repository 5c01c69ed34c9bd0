/* Averages over normal effects in a block's predictors, by the trapezoidal rule. For these
 * integrands it converges as fast as Gauss-Hermite, and its step can follow a narrow pmf. */
#pragma once

#include "density/distribution.h"
#include "fit/predictors.h"

/* Steps through the points `block->predictor + factor z`. */
typedef struct {
    zi_rows rows; /* the current point; `y` is not set */
    double weight, z[ZI_DESIGN_PARTS];
    /* The rest is private. */
    const zi_predictors *block;
    const zi_triangle *factor;
    double radius, total, step[ZI_DESIGN_PARTS], shifted[ZI_DESIGN_PARTS][ZI_STRIDE];
    int reach[ZI_DESIGN_PARTS];
    int64_t next, count;
} zi_nodes;

/* A NULL `factor` gives one node. `largest` is the largest count whose probability is averaged, or
 * 0 for a smooth function. */
void zi_nodes_start(zi_nodes *nodes, const zi_predictors *block, const zi_triangle *factor,
                    double largest);
bool zi_nodes_next(zi_nodes *nodes);

/* Makes the current point one random draw of z, of weight 1. */
void zi_nodes_draw(zi_nodes *nodes, const zi_predictors *block, const zi_triangle *factor,
                   zi_random *random);

zi_rows zi_predictors_rows(const zi_predictors *block);

/* One row's distribution, with `predictor` moved by `shift`. */
zi_distribution zi_rows_distribution(const zi_kernel *kernel, const zi_rows *rows, int row,
                                     int predictor, double shift);

/* The step of central differences in a predictor. */
#define ZI_PREDICTOR_STEP 1e-5
