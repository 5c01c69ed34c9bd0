/* Newton-Raphson in a trust region, for any objective whose coordinates are of order 1. */
#pragma once

#include "optimise/search.h"

/* Starts as {0}, which means full accuracy from search->x alone. */
typedef struct {
    /* search->at.information already holds an approximation, as from a subsample or a near fit. */
    bool has_information;
    /* Stop once a step promises less than this, with an information that need not be exact. */
    double rough_gain;
    /* The largest change of a coordinate in the last step, which is still taken; 0 is 1e-5. */
    double step_tolerance;
    int most_iterations; /* 0 is 300 */
} zi_newton_options;

/* Climbs from search->x. Not converging is no error: it leaves search->converged false. Where the
 * maximum is a limit, the search stops once what is left to gain is below rounding. */
zic_status zi_newton(zi_search *search, const zi_objective *objective, zi_newton_options options,
                     zic_error **error);
