/* Expectations over the predictors of each row, within a slice.
 *
 * A row's predictors have a normal marginal in which its own likelihood is a parabola. Putting the
 * true likelihood in the parabola's place tilts that normal, and a product rule integrates over it.
 */
#pragma once

#include "method/inla/conditional.h"

/* The moments of a row's log-likelihood l, less its value at the mode, and of its predictors. */
enum {
    ZI_ROW_MOMENT_MEAN,
    ZI_ROW_MOMENT_SQUARE,
    ZI_ROW_MOMENT_EXPONENTIAL,
    ZI_ROW_MOMENT_PREDICTOR,
    ZI_ROW_MOMENTS = ZI_ROW_MOMENT_PREDICTOR + ZI_PREDICTORS
};

/* One thread's, for one block at a time. */
typedef struct zi_inla_row_correction {
    double at_mode[ZI_STRIDE]; /* l, times any sampling weight */
    double moments[ZI_ROW_MOMENTS][ZI_STRIDE];

    /* The rest is private. Predictors are numbered by their place in `used`. */
    zi_block_work *work;
    int count, used[ZI_PREDICTORS];
    double mode[ZI_PREDICTORS][ZI_STRIDE], offset[ZI_PREDICTORS][ZI_STRIDE];
    double step[ZI_PREDICTORS][ZI_STRIDE], push[ZI_PREDICTORS][ZI_STRIDE];
    double root[ZI_PREDICTORS][ZI_PREDICTORS][ZI_STRIDE];
    double value[ZI_STRIDE], slope[ZI_PREDICTORS][ZI_STRIDE];
    double bend[ZI_PREDICTORS][ZI_PREDICTORS][ZI_STRIDE];
    double lift[ZI_PREDICTORS][ZI_STRIDE]; /* the upward bend that a clipped H leaves out */
    double mass[ZI_STRIDE];
} zi_inla_row_correction;

/* Scratch for the tasks of a pass over the model's blocks. NULL if the pool fails. */
zi_inla_row_correction *zi_inla_row_correction_new(zi_pool *pool, const zi_laplace *laplace);

/* The scratch of the slice for one task. */
zi_inla_row_correction *zi_inla_row_correction_of(const zi_inla_conditional *slice, int64_t task,
                                                  int worker);

/* Fills `at_mode` and `moments`, over the effects and the inner coordinates. */
void zi_inla_row_correction_moments(zi_inla_row_correction *tilted,
                                    const zi_inla_conditional *slice, int64_t block,
                                    bool sampling_weights);

/* Over the effects alone, at slice->x. Returns what the block's rows add to the Laplace
 * approximation. `slopes`, by predictor, receives what they add to the gradient at the mode, in
 * place of the determinant's part. */
double zi_inla_row_correction_correction(zi_inla_row_correction *tilted,
                                         const zi_inla_conditional *slice, int64_t block,
                                         double (*slopes)[ZI_STRIDE]);
