/* Corrects the Laplace approximation by each row's integral over its own predictors. */
#pragma once

#include "method/inla/row_quadrature.h"

/* Over the effects alone, so `normal` has no axes. Returns what the block's rows add to the log of
 * the Laplace approximation. `slopes`, by predictor, receives what they add to the gradient at the
 * mode, in place of the determinant's part. */
double zi_row_correction(zi_row_quadrature *quadrature, const zi_normal_approximation *normal,
                         int64_t block, double (*slopes)[ZI_STRIDE]);
