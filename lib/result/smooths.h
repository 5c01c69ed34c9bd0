/* What a fit says of each curve of its smooths, whatever the method. */
#pragma once

#include "result/fitted_latent.h"
#include "terms/smooths/smooth.h"

/* The values of one curve in zi_fitted_latent's `curves`; NaN where there is none. */
enum {
    ZI_CURVE_EDF,
    ZI_CURVE_TEST_DF,
    ZI_CURVE_STATISTIC,
    ZI_CURVE_P,
    ZI_CURVE_BASIS_P, /* of a pattern that the basis cannot follow */
    ZI_CURVE_VALUES
};

/* Through all the terms; 0 without smooths. */
int64_t zi_fit_curve_count(const zic_fit *fit);

/* Finds the degrees of freedom and tests of a new fit's curves. A maximum's log-likelihood, which
 * had the smooths integrated out, becomes that of the fitted curves on those degrees of freedom. */
zic_status zi_fit_summarise_smooths(zic_fit *fit, zic_error **error);

/* Adds a note on each curve whose basis is too small. */
void zi_fit_explain_smooths(zic_fit *fit);

/* Whether a parameter is the sd of a smooth. */
bool zi_fit_is_smoothing_parameter(const zic_fit *fit, int64_t index);

/* smooth_test.c */

/* Tests that a curve is 0, from its n coefficients, their covariance, and the Gram matrix of its
 * functions. It overwrites all three, and fills the values from ZI_CURVE_TEST_DF to ZI_CURVE_P. */
zic_status zi_test_curve(int64_t n, double *coefficients, double *covariance, double *gram,
                         double rank, double *values, zic_error **error);
