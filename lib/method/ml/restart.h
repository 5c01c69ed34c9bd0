/* Other starting points, for likelihoods with several maxima. */
#pragma once

#include "method/ml/maximum.h"

/* Moves `search` to the end of `rival` if that is better, and says whether it was. */
bool zi_keep_better(zi_search *search, const zi_search *rival);

/* Whether an inflated fit may well have other maxima. */
bool zi_looks_weak(const zi_boundary_analysis *inference, const zi_problem *problem);

/* If the maximum looks weak, climbs from up to `most` other points and keeps the best. */
zic_status zi_restart(zi_maximum *maximum, const zi_problem *problem, int most, zic_error **error);
