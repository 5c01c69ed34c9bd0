/* Where a response lies in its row's predictive distribution. */
#pragma once

#include "predict/estimate_block.h"

/* The probabilities that a response lies below, at and above a given one. */
typedef struct {
    double below, at, above;
} zi_position;

/* Reads a block's responses. A row without a valid one, as one of weight 0 may be, gets 0 and is
 * marked incomplete. */
void zi_read_response(zi_predictors *block, double *y);

/* Each row's value of a quantity, under its predictive distribution. */
void zi_predictive_values(zi_predictors *block, int32_t quantity, const double *at, double *values);

/* `y` reaches as far as the padding. */
void zi_find_positions(zi_predictors *block, const double *y, zi_position *positions);

/* Dunn and Smyth's residual: the normal quantile of a uniform point within the response's
 * probability. */
double zi_quantile_residual(zi_position position, zi_random *random);

/* The means of that residual, and of its square less 1, over the uniform point. */
void zi_residual_moments(zi_position position, double *location, double *spread);

/* Quantile residuals, and the means under the same draw of the effects, of which they are
 * independent. `means` may be NULL. */
zic_status zi_quantile_residuals(const zic_prediction *prediction, double *residuals, double *means,
                                 zic_error **error);

/* zic_prediction_residual_quantiles, with the number of independent residuals behind them. */
zic_status zi_residual_quantiles(const zic_prediction *prediction, double *normal,
                                 double *residuals, int64_t length, double *effective_count,
                                 zic_error **error);
