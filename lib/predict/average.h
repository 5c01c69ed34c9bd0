/* Averages of a quantity over rows, and linear combinations of them. */
#pragma once

#include "predict/prediction.h"

/* An estimate and what carries its uncertainty: its value at each draw of a posterior, or else its
 * loadings on the fit's root. Both are linear in the estimate. */
typedef struct {
    double value, rows; /* `rows` counts those that were averaged */
    int64_t count;
    double *terms;
} zi_average;

/* The weighted average over a design, of the quantity times `scale[row]` (1 if that is NULL). */
zic_status zi_average_over(const zic_prediction *prediction, const zic_design *design,
                           int32_t quantity, double at, const double *scale, zi_pool *pool,
                           zi_average *average, zic_error **error);

void zi_average_subtract(zi_average *average, const zi_average *other);

/* Fills the ZIC_ESTIMATE numbers. A test is of 0 or, for a positive range, of 1. */
void zi_average_report(const zic_prediction *prediction, zi_average *average, int32_t range,
                       bool test, double *result);
