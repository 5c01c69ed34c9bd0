/* A quantity's estimate, error and interval for a block of rows, whatever the kind of fit. */
#pragma once

#include "predict/quantity.h"

/* What an answer holds; each but the last includes those before it. */
enum {
    ZI_WITH_VALUE,
    ZI_WITH_SE,
    ZI_WITH_INTERVAL,
    ZI_WITH_ENDS /* of the interval alone, which for a new group need no average over it */
};

/* Indexed by ZIC_ESTIMATE. */
typedef struct {
    double at[ZIC_ESTIMATE_UPPER + 1][ZI_STRIDE];
} zi_estimate_block;

/* Answers any request but a quantile. More than the value needs ZI_PREDICT_ERRORS. */
void zi_estimate_quantity(zi_predictors *block, zi_quantity_request request, int want,
                          zi_estimate_block *answer);

/* The quantile at `probability`, with an interval from those of the distribution function. */
void zi_estimate_quantile(zi_predictors *block, double probability, int want,
                          zi_estimate_block *answer);

/* A row's predictive distribution is an equal mixture of this many components. */
int64_t zi_component_count(const zi_prediction_pass *pass);

/* Sets the block's predictors to a component's centre, and returns the factor of the normal effects
 * that it averages over, or NULL. */
const zi_triangle *zi_component_select(zi_predictors *block, int64_t component);

/* A quantile of a sample, which it reorders, by linear interpolation. */
double zi_sample_quantile(double *sample, int64_t size, double probability);

/* Moments are unbounded, so a posterior need not have a mean of them. */
static inline bool zi_quantity_is_moment(int32_t quantity)
{
    return quantity <= ZIC_QUANTITY_VARIANCE;
}

/* The draws' mean, or their median where a few of them rule that or they forecast a trend. `work`
 * may be the draws. */
double zi_posterior_centre(const double *draws, int64_t count, bool forecast, double *work);

/* `value` moved by z times the SD of unseen effects. A positive value is then lognormal, with the
 * same mean. */
double zi_move_by_unseen(int32_t range, double value, double sd, double z);

/* Fills the first four ZIC_ESTIMATE numbers from a sample, which it reorders. Where one draw rules
 * the standard deviation, half the width of the central 68% takes its place. */
void zi_summarise_sample(double *sample, int64_t count, double level, double *estimate);
