/* Which rows a fit with aliased columns can predict. */
#pragma once

#include "result/fit.h"

/* A row whose product with fit->null_direction exceeds this has no estimate. */
#define ZI_ESTIMABLE_TOLERANCE 1e-5

/* Sets fit->null_direction if the basis has aliased columns. A failure stays in the fit's pool. */
void zi_fit_find_null_direction(zic_fit *fit, const zic_design *design,
                                const zi_standardisation *basis);
