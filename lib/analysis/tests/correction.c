#include "analysis/tests/correction.h"

#include "density/test_tails.h"

/* Past this many residual degrees of freedom F is as good as chi-square, and a variance that grows
 * by less than the second share is as good as unchanged. */
static const double endless_df = 1e4, least_widening = 0.01;

void zi_correction_include(zi_correction *correction, zi_uncertainty uncertainty)
{
    correction->variance_ratio =
        fmax(correction->variance_ratio, pow(uncertainty.corrected_se / uncertainty.se, 2));
    correction->df = fmin(correction->df, uncertainty.df);
}

zi_correction zi_fit_correction(const zic_fit *fit, int64_t first, int64_t count)
{
    if (fit->small_sample == NULL)
        return ZI_NO_CORRECTION;
    zi_correction correction = {1, fit->small_sample->df};
    for (int64_t j = first; j < first + count; j++)
        zi_correction_include(&correction, zi_parameter_uncertainty(fit, j));
    return correction;
}

zi_correction zi_likelihood_correction(const zic_fit *fit, int64_t first, int64_t count)
{
    return zi_fit_correction(fit->model_based ? fit->model_based : fit, first, count);
}

double zi_ratio_as_f(double ratio, zi_correction correction)
{
    double df = correction.df;
    return isinf(df) ? ratio : df >= 1 ? df * expm1(ratio / (df * correction.variance_ratio)) : NAN;
}

double zi_ratio_root(double level, zi_correction correction)
{
    double tail = (1 - level) / 2, df = correction.df, z = zi_student_quantile(tail, INFINITY);
    if (isinf(df))
        return z;
    double t = zi_student_quantile(tail, df);
    return fmax(z, sqrt(df * correction.variance_ratio * log1p(t * t / df)));
}

void zi_test_refer_to_f(zi_test *test, double q_f, zi_correction correction)
{
    double q = test->values[ZIC_TEST_DF];
    if (test->reference != ZIC_REFERENCE_CHI_SQUARE || q < 1)
        return;
    if (correction.df > endless_df && correction.variance_ratio < 1 + least_widening)
        return;
    correction.df = correction.df > endless_df ? INFINITY : correction.df;
    double p = zi_f_tail(q_f / q, q, correction.df);
    if (p > test->values[ZIC_TEST_P] &&
        (isfinite(correction.df) || correction.variance_ratio > 1)) {
        test->values[ZIC_TEST_P] = p;
        test->values[ZIC_TEST_RESIDUAL_DF] = correction.df;
        test->reference = ZIC_REFERENCE_F;
    }
}
