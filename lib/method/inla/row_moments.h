/* What the criteria need of each row, under one normal approximation. */
#pragma once

#include "method/inla/row_quadrature.h"

/* The moments of a row's log-likelihood l, less its value at the mode, and of its predictors. */
enum {
    ZI_ROW_MOMENT_MEAN,
    ZI_ROW_MOMENT_SQUARE,
    ZI_ROW_MOMENT_EXPONENTIAL,
    ZI_ROW_MOMENT_PREDICTOR,
    ZI_ROW_MOMENTS = ZI_ROW_MOMENT_PREDICTOR + ZI_PREDICTORS
};

/* Here l includes any sampling weight. */
typedef struct {
    double at_mode[ZI_STRIDE];
    double left_out[ZI_STRIDE]; /* log p(y | the other observations) */
    double moments[ZI_ROW_MOMENTS][ZI_STRIDE];
} zi_row_moments;

void zi_row_moments_find(zi_row_quadrature *quadrature, const zi_normal_approximation *normal,
                         int64_t block, bool sampling_weights, zi_row_moments *result);

/* The log of 1 / p(y | the rest), for a mean whose earlier terms have the weight `total` and the
 * weighted sum exp(log_sum). A term far above those is truncated. */
double zi_log_inverse(double left_out, double log_sum, double total);
