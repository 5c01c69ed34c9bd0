/* Each row's score of a tested parameter, and its expected products with the other scores. */
#pragma once

#include "base/pool.h"
#include "density/kernel.h"

/* The tested parameter takes its place after the predictors. */
enum {
    ZI_TESTED = ZI_PREDICTORS,
    ZI_SCORES
};

typedef struct {
    double products[ZI_SCORES][ZI_SCORES][ZI_STRIDE]; /* E of a's score times b's, for a <= b */
    double cubes[ZI_STRIDE];                          /* E u^3 */
} zi_score_moments;

typedef struct zi_row_scorer zi_row_scorer;

/* For a ZI_SCORE test of the model with this kernel, on so many rows in all. */
zic_status zi_row_scorer_new(zi_pool *pool, const zi_kernel *null, int kind, int64_t rows,
                             zi_row_scorer **scorer, zic_error **error);

/* Both take rows with all the predictors that the null model uses, and last until the next call. */
const double *zi_row_scorer_observe(zi_row_scorer *self, zi_rows rows);
const zi_score_moments *zi_row_scorer_expect(zi_row_scorer *self, zi_rows rows);
