/* Intervals that hold where a variance rests on few groups, times or places. */
#pragma once

#include "method/mixed/maximum.h"
#include "result/fit.h"

/* Gives a fit its zi_small_sample if any term has few effects. The fit has its latent part, and the
 * engine stands at the maximum. */
zic_status zi_fit_allow_for_few_groups(zic_fit *fit, const zi_marginal_maximum *maximum,
                                       zic_error **error);
