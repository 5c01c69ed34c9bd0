/* A coarse scan of the hyperparameters that may have several maxima, as over scales of time. */
#pragma once

#include "method/laplace/laplace.h"

/* Moves each hyperparameter of x that asks for a scan to the best point of it. */
zic_status zi_marginal_scan(zi_laplace *laplace, double *x, zic_error **error);
