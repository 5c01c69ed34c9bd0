/* What it means when a hyperparameter is at a limit, or beyond what a mesh can show. */
#pragma once

#include "result/fit.h"

/* Sets the natural values of a maximum's hyperparameters, and flags and explains those at a limit.
 * The fit's root must still be in working coordinates. `confounded` marks the terms whose
 * hyperparameters the rows cannot determine. */
zic_status zi_fit_find_term_limits(zic_fit *fit, const bool *confounded, zic_error **error);

/* Says how each field is represented, and adds a note where its mesh is too coarse for it. */
void zi_fit_describe_terms(zic_fit *fit);
