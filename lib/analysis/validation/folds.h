/* Which observations each fold of a cross-validation leaves out. */
#pragma once

#include "likelihood/blocked_rows.h"

/* The observations, or the groups, are put in a random order and dealt to the folds in turn. The
 * copies of a row with a frequency weight lie side by side, and so go to different folds. */
typedef struct {
    int64_t rows, count;
    int64_t group_count;  /* 0 without groups */
    const int32_t *group; /* by row */
    bool sampling_weights;
    double *weight; /* by row, as in the fit; 0 if it was not fitted */
    int64_t *place; /* by row: that of its group, or of its first copy, in the order */
} zi_folds;

/* `count` and `groups` are the caller's, as in zic_cross_validate. */
zic_status zi_folds_init(zi_folds *folds, const zi_blocked_rows *model, const zic_design *design,
                         int64_t count, const int32_t *groups, int64_t length, uint64_t seed,
                         zi_pool *pool, zic_error **error);

/* The part of a row's weight that a fold leaves out. */
double zi_folds_left_out(const zi_folds *folds, int64_t fold, int64_t row);
