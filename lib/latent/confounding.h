/* Variances that no counts could tell apart, whatever their values. */
#pragma once

#include "latent/latent.h"

/* Sets `confounded`, by term, for each grouped term whose covariance can change, alone or with
 * other terms', without changing the covariance of the rows' predictors. */
zic_status zi_find_confounded(const zi_latent *latent, bool *confounded, zic_error **error);
