/* What a fit says of each curve of its smooths, whatever the method. */
#pragma once

#include "base/json.h"
#include "linalg/qr.h"
#include "result/fitted_latent.h"
#include "terms/smooths/smooth.h"

#include <math.h>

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

/* Whether a fit has latent terms, and they are all smooths. Its rows are then independent. */
bool zi_fit_has_only_smooths(const zic_fit *fit);

/* Whether a fit has latent terms that are not smooths. */
static inline bool zi_fit_ties_rows(const zic_fit *fit)
{
    return fit->latent && !zi_fit_has_only_smooths(fit);
}

/* A maximum's log-likelihood with any smooths integrated out, and the number of its parameters.
 * Their differences between nested fits are those of a likelihood-ratio test. */
static inline double zi_fit_integrated_loglik(const zic_fit *fit)
{
    return fit->statistics[ZIC_STATISTIC_LOGLIK] - (fit->latent ? fit->latent->curve_loglik : 0);
}

static inline double zi_fit_integrated_df(const zic_fit *fit)
{
    return rint(fit->statistics[ZIC_STATISTIC_DF] - (fit->latent ? fit->latent->curve_df : 0));
}

/* The directions of a fit's loadings that move a hyperparameter. The caller checks the pool. */
zi_qr zi_fit_hyper_directions(const zic_fit *fit, zi_pool *pool);

/* Fills the loadings, less those directions, of the parameter `source` or the effect -1 - source.
 */
void zi_fit_conditional_loadings(const zic_fit *fit, const zi_qr *hypers, int64_t source,
                                 double *loadings);

/* The test of a whole smooth. The curves of a factor's levels rest on different rows, so their
 * statistics add up. `curves` is 0 if the part has no smooth of that label. */
typedef struct {
    int64_t curves;
    double statistic, df;
    double p; /* of the last curve */
} zi_smooth_test;

zi_smooth_test zi_fit_smooth_test(const zic_fit *fit, int32_t part, const char *label);

/* Adds a note on each curve whose basis is too small, or otherwise does not suit its rows. */
void zi_fit_explain_smooths(zic_fit *fit);

/* Whether a parameter is the sd of a smooth. */
bool zi_fit_is_smoothing_parameter(const zic_fit *fit, int64_t index);

/* A fit's values of its curves. Loading needs the terms and the parameters in place. */
void zi_fit_save_curves(const zic_fit *fit, json_t **saved);
void zi_fit_load_curves(const zic_fit *fit, zi_fitted_latent *latent, zi_json_reader *reader,
                        const json_t *saved);

/* smooth_summary.c */

/* Finds the degrees of freedom and tests of a new fit's curves. A maximum's log-likelihood, which
 * had the smooths integrated out, becomes that of the fitted curves on those degrees of freedom. */
zic_status zi_fit_summarise_smooths(zic_fit *fit, zic_error **error);

/* Makes the tests again, in a new array, once the fit has another covariance. */
zic_status zi_fit_retest_smooths(zic_fit *fit, zic_error **error);

/* smooth_test.c */

/* Tests that a curve is 0, from its n coefficients, their covariance, and the Gram matrix of its
 * functions. It overwrites all three, and fills the values from ZI_CURVE_TEST_DF to ZI_CURVE_P.
 * `error_df` is that of a covariance from few clusters, and otherwise infinite. */
zic_status zi_test_curve(int64_t n, double *coefficients, double *covariance, double *gram,
                         double rank, double error_df, double *values, zic_error **error);
