/* The sandwich covariance, where it is the default. */
#pragma once

#include "result/fit.h"

/* Gives a finished maximum-likelihood fit sandwich errors if it has sampling weights. `model` may
 * be NULL if the fit has latent terms. */
zic_status zi_fit_default_errors(zic_fit *fit, const zi_blocked_rows *model,
                                 const zic_design *design, zi_team *team, zic_error **error);

/* zic_fit_with_sandwich, with a ZIC_SANDWICH in place of the design's. */
zic_status zi_fit_with_sandwich(const zic_fit *fit, const zic_design *design, const zic_spec *spec,
                                const int32_t *clusters, int64_t length, int32_t sandwich,
                                zic_fit **robust, zic_error **error);
