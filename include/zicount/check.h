/* Checks of a model against rows: residuals, simulation and goodness of fit. */
#ifndef ZICOUNT_CHECK_H
#define ZICOUNT_CHECK_H

#include <zicount/predict.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Kinds of residual. None is multiplied by the row's weight. */
enum {
    ZIC_RESIDUAL_RESPONSE = 0, /* y - E[Y] */
    ZIC_RESIDUAL_PEARSON = 1,  /* that over the standard deviation of Y */
    ZIC_RESIDUAL_QUANTILE = 2  /* Dunn and Smyth's: seeded, and standard normal under the model */
};

/* A ZIC_RESIDUAL for each row, with NaN where the row is incomplete or has no response. `length`
 * is the number of rows. */
zic_status zic_prediction_residuals(const zic_prediction *prediction, int32_t kind,
                                    double *residuals, int64_t length, zic_error **error);

/* The points of a normal quantile plot: sorted quantile residuals, and the standard normal
 * quantiles that they should be near. Weights are honoured. More than `length` points are thinned,
 * most in the middle, and unused elements are NaN. */
zic_status zic_prediction_residual_quantiles(const zic_prediction *prediction, double *normal,
                                             double *residuals, int64_t length, zic_error **error);

/* log P(Y = y) for each row, unweighted, with NaN where the row is incomplete or has no response.
 * Without latent terms or a posterior, the weighted sum over the fitted rows is the log-likelihood.
 * `length` is the number of rows. */
zic_status zic_prediction_pointwise_loglik(const zic_prediction *prediction, double *loglik,
                                           int64_t length, zic_error **error);

/* Simulates `replicates` responses for each row, one replicate after another, with NaN in
 * incomplete rows. A replicate depends only on the seed and its number, which counts from `first`.
 * Each takes one draw of a posterior, and new effects for every group that is not known. `length`
 * is the number of rows times `replicates`. */
zic_status zic_prediction_simulate(const zic_prediction *prediction, int64_t first,
                                   int64_t replicates, double *counts, int64_t length,
                                   zic_error **error);

/* The weighted numbers of rows observed and expected to have the counts 0 to `length` - 2 and, in
 * the last element, any larger count. Amounts are refused. */
zic_status zic_prediction_frequencies(const zic_prediction *prediction, double *observed,
                                      double *expected, int64_t length, zic_error **error);

/* Features of a response that a predictive check compares. */
enum {
    ZIC_FEATURE_ZEROS = 0, /* the share of zeros */
    ZIC_FEATURE_MEAN = 1,
    ZIC_FEATURE_SD = 2,
    ZIC_FEATURE_MAXIMUM = 3,
    ZIC_FEATURE_LENGTH = 4
};

/* A predictive check. For each ZIC_FEATURE it gives the observed value, the equal-tailed interval
 * of `replicates` simulated responses, and twice the smaller share of them that lie as far out as
 * the observed one. `length` is ZIC_FEATURE_LENGTH. */
zic_status zic_prediction_check(const zic_prediction *prediction, int64_t replicates,
                                double *observed, double *lower, double *upper, double *p,
                                int64_t length, zic_error **error);

/* Pearson's chi-square test of observed against expected frequencies. */
typedef struct zic_goodness zic_goodness;

/* Single numbers of that test. */
enum {
    ZIC_GOODNESS_STATISTIC = 0, /* the sum of (observed - expected)^2 / expected */
    ZIC_GOODNESS_DF = 1,        /* under the model, the statistic over the scale is chi-square */
    ZIC_GOODNESS_SCALE = 2,
    ZIC_GOODNESS_P = 3 /* NaN, as are the df and the scale, if the cells leave nothing to test */
};

/* Runs the test, pooling neighbouring counts until each cell expects `least_expected` rows, for
 * which 5 is usual. The p-value allows for the covariates and for the estimation of parameters.
 * With latent terms or a posterior it comes from simulated responses and errs on the large side,
 * and the statistic discounts the patterns of difference that latent effects alone would cause. */
zic_status zic_goodness_new(const zic_prediction *prediction, double least_expected,
                            zic_goodness **goodness, zic_error **error);

/* Releases a test. */
void zic_goodness_free(zic_goodness *goodness);

/* The value of a ZIC_GOODNESS number. */
double zic_goodness_statistic(const zic_goodness *goodness, int32_t statistic);

/* The number of cells. */
int64_t zic_goodness_cell_count(const zic_goodness *goodness);

/* Copies each cell's least count and its observed and expected frequencies. A cell ends where the
 * next starts, and the last has no end. Positive amounts start at the least positive double.
 * `length` is the number of cells. */
zic_status zic_goodness_cells(const zic_goodness *goodness, double *least, double *observed,
                              double *expected, int64_t length, zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
