/* A quasi-Newton search for objectives whose gradient is exact and whose information is rough. */
#pragma once

#include "optimise/search.h"

/* Climbs from search->x until a step promises less than `gain`. The information is left corrected
 * by secants, so the search must be a dense one. */
zic_status zi_secant_climb(zi_search *search, const zi_objective *objective, double gain,
                           zic_error **error);
