/* Sandwich errors for a fit whose only latent terms are smooths. Its rows are independent, as those
 * of a fixed model whose columns include the smooths' penalised functions.
 *
 * With V the inverse of the penalised information and Q the smooths' precision, the covariance is
 * V (M + Q) V. Beside the variance M of the score, Q stands for the bias of smoothing, so that a
 * right model gives V again. A quasi-likelihood or a weighted one has Q times its scale, as when
 * its smoothness was chosen. The smoothing parameters keep the model's errors. */
#pragma once

#include "variance/unit_scores.h"

/* Gives a fit one more loading for each effect, in place of the effects' information. The fit is
 * new or derived, so its own pool can take the arrays. */
zic_status zi_fit_load_effects(zic_fit *fit, zic_error **error);

/* zi_unit_scores_find, for a fit whose effects have loadings. */
zic_status zi_smooth_scores_find(zi_unit_scores *units, const zic_fit *fit,
                                 const zic_design *design, zi_team *team, zi_pool *pool,
                                 zic_error **error);
