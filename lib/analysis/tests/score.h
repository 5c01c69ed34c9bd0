/* Score (Lagrange-multiplier) tests of one parameter that a fitted model holds at its limit. */
#pragma once

#include "method/ml/rebuilt.h"

enum {
    ZI_SCORE_OVERDISPERSION, /* 1 / theta, for a Poisson fit with any zero mechanism */
    ZI_SCORE_INFLATION       /* pi, for a fit of any family without a zero mechanism */
};

typedef struct {
    /* The score over its standard deviation, from the expected information. NaN where the model's
     * other parameters leave the score no variance. */
    double z;
    double skewness; /* of z, roughly */
    double sum;      /* the score itself */
} zi_score;

/* Without `standardise`, which is most of the cost, only the sum is set. */
zic_status zi_score_statistic(const zi_rebuilt *rebuilt, int kind, bool standardise,
                              zi_score *score, zic_error **error);
