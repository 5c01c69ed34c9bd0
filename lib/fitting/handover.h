/* An approximate posterior that doubts itself is checked by sampling. */
#pragma once

#include "result/fit.h"

/* The same model and priors by NUTS, with the default length on which the check relies. */
zic_spec zi_checking_spec(const zic_spec *spec);

/* Keeps `*fit` if it agrees with the `sampled` fit of the same model, and otherwise replaces it by
 * that. Either way it frees the other, and notes `doubt`, the approximation's reason. `*fit` is
 * NULL if the approximation failed. */
zic_status zi_fit_settle_doubt(zic_fit **fit, zic_fit *sampled, const char *doubt,
                               zic_error **error);
