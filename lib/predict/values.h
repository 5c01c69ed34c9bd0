/* What each row's prediction takes, whether rows come in a design or one at a time. */
#pragma once

#include "predict/estimate_block.h"

typedef struct {
    int32_t quantity;
    int want; /* a ZI_WITH value, which may be more than the caller's */
    zi_needs needs;
    unsigned options; /* of the pass */
} zi_values_plan;

/* Checks a user's request. */
zic_status zi_values_plan_init(zi_values_plan *plan, const zic_prediction *prediction,
                               int32_t quantity, double at, int want, zic_error **error);

void zi_values_estimate(const zi_values_plan *plan, double at, zi_predictors *block,
                        zi_estimate_block *answer);
