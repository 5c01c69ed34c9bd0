/* How much inflation the rows allow, where its estimate has vanished. */
#pragma once

#include "likelihood/problem.h"
#include "optimise/search.h"

/* For a zero part that is one constant: the pi at which the profile likelihood ends its 95%
 * interval, or NaN if it does not. `covariance` is that of the maximum, in working coordinates. */
zic_status zi_find_inflation_bound(const zi_problem *problem, const zi_search *maximum,
                                   const zi_covariance *covariance, double *bound,
                                   zic_error **error);
