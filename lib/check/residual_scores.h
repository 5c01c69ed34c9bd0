/* Functions of each row's response that have the mean 0 given the effects, draw by draw. They are
 * free of the randomness that a quantile residual has. */
#pragma once

#include "check/given_data.h"

enum {
    ZI_SCORE_LOCATION, /* the mean of the quantile residual */
    /* That of its square less 1, without what goes with the location. In small counts that is most
     * of it, and says nothing of the spread. */
    ZI_SCORE_SPREAD,
    ZI_SCORE_ZERO, /* whether the response is 0, less the probability of that */
    ZI_SCORES
};

/* Every array is by row, and 0 where the weight is. */
typedef struct {
    zi_given_data given;
    double *weight;
    double *value[ZI_SCORES], *slope[ZI_SCORES]; /* the slope is along the draw's move */
    double *variance[ZI_SCORES];                 /* of the weighted score, given the effects */
    double location_in_spread;                   /* the multiple that was taken out */
} zi_residual_scores;

/* Where given.applies, this sets the weights and variances. Free given.pass even after a failure.
 */
zic_status zi_residual_scores_init(zi_residual_scores *self, const zic_prediction *prediction,
                                   zic_error **error);

/* Sets the values and slopes. Draws come in order, from 0. */
zic_status zi_residual_scores_at(zi_residual_scores *self, int64_t draw, zic_error **error);
