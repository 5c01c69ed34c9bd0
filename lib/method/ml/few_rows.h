/* Intervals and tests of a fit whose dispersion rests on few rows. */
#pragma once

#include "result/small_sample.h"

/* Gives a fit by the default estimator a small-sample correction, if it needs one. A failure stays
 * in the fit's pool. */
void zi_fit_allow_for_few_rows(zic_fit *fit, const zi_blocked_rows *model);

/* Adds a note if a plain factor has so few rows to a level that it biases the fit. */
void zi_fit_note_small_levels(zic_fit *fit, const zi_blocked_rows *model);
