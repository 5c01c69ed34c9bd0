/* Intervals for predictions that rest on a diverging coefficient, where the delta method would give
 * one of no width. */
#pragma once

#include "predict/quantity.h"

typedef struct {
    bool rests[ZI_BLOCK];
    /* Only in the rows that do. The value is NaN where the data do not settle it. */
    double value[ZI_BLOCK], lower[ZI_BLOCK], upper[ZI_BLOCK];
} zi_limit_block;

/* Takes a quantity with its slopes, in a fit that has a flat direction. It uses the block's
 * ZI_AT_SAMPLE function. */
void zi_find_limits(zi_predictors *block, const zi_triangle *factor, zi_quantity_request request,
                    const zi_value_and_gradient *function, zi_limit_block *limits);
