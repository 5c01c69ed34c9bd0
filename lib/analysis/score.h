/* Score (Lagrange-multiplier) tests of one parameter that a fitted model holds at its limit. */
#pragma once

#include "fit/rebuilt.h"

enum {
    ZI_SCORE_OVERDISPERSION, /* 1 / theta, for a Poisson fit with any zero mechanism */
    ZI_SCORE_INFLATION       /* pi, for a fit of any family without a zero mechanism */
};

/* The score over its standard deviation, from the expected information. NaN where the model's
 * other parameters leave the score no variance. */
zic_status zi_score_statistic(const zi_rebuilt *rebuilt, int kind, double *z, zic_error **error);
