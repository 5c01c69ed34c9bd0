/* Centres tests of fit where absorbed levels, or the coefficients of an adjusted fit, have few
 * rows.
 *
 * Each fitted effect follows its own rows, so a sum over rows that has the mean 0 at the true
 * effects has a mean that grows with the levels, and soon outgrows its standard deviation. That
 * mean is measured on responses simulated from the fit, and fitted again. */
#pragma once

#include "predict/predictors.h"

/* The refits that a pass's rows call for: 0 if they need none, and negative if they need some but
 * have weights, which do not say how to simulate them. */
int64_t zi_refits_needed(const zi_prediction_pass *pass);

/* Takes a prediction of a refit on its own simulated rows. */
typedef zic_status (*zi_refit_visit)(void *context, const zic_prediction *refit, zic_error **error);

zic_status zi_visit_refits(const zi_prediction_pass *pass, zi_refit_visit visit, void *context,
                           zic_error **error);

/* Adds to the lower triangle of a sum's variance what is uncertain in its measured `mean`. */
void zi_allow_for_refits(const zi_prediction_pass *pass, int64_t size, const double *mean,
                         double *variance);
