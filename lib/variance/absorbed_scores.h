/* Sandwich errors for a fit with absorbed factors. The effects follow the coefficients, so a row's
 * predictor moves with them by x + the slopes of its levels. With those in place of its columns,
 * the scores and the information are those of the coefficients alone. */
#pragma once

#include "variance/unit_scores.h"

/* zi_unit_scores_find for such a fit. */
zic_status zi_absorbed_scores_find(zi_unit_scores *units, const zic_fit *fit,
                                   const zic_design *design, zi_team *team, zi_pool *pool,
                                   zic_error **error);
