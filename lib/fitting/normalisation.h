/* A check of families whose formula does not always sum to 1. */
#pragma once

#include "result/fit.h"

/* Marks the fit as not converged, with a note, if the formula's error at the fitted rows is large
 * enough to mislead. Latent effects are taken as 0. */
zic_status zi_fit_check_normalisation(zic_fit *fit, const zi_blocked_rows *model,
                                      zic_error **error);
