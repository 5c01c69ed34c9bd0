/* How many standard errors wide each row's interval is. */
#pragma once

#include "predict/predictors.h"

/* Half widths, for a function whose errors `se` were the last that zi_predictors_variance found.
 * `spreads` says that they include the spread of a new group. */
void zi_predictors_multipliers(zi_predictors *block, const zi_value_and_gradient *function,
                               const double *se, bool spreads, double *multiplier);
