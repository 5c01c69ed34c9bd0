/* The EM algorithm, with structural zeros as the missing data. */
#pragma once

#include "optimise/search.h"

/* Climbs from search->x until a step gains next to nothing. It leaves no exact information, and
 * only crawls towards a limit, so Newton's method finishes after it. */
zic_status zi_em(zi_search *search, const zi_objective *objective, zic_error **error);
