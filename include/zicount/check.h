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

/* A ZIC_RESIDUAL for each row, with NaN where the row is incomplete or has no response. On the
 * fitted rows, quantile residuals take one draw of the kept effects given the data. `length`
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

/* Tests of the quantile residuals, in the columns test, variable, estimate, statistic, df and
 * p. They are of dispersion and of zeros, whose estimates are ratios to what the model
 * expects; of location and spread along the fixed part's means and along the columns that `along`
 * lists; and of autocorrelation between successive values of the column `time`, and between
 * neighbours in the two columns of `space`. Lists are separated by commas, and each of the three
 * may be NULL. With latent terms, the rows must be the fitted ones and no term averaged over;
 * otherwise there are no tests. */
zic_status zic_prediction_diagnostics(const zic_prediction *prediction, const char *along,
                                      const char *time, const char *space, zic_result **result,
                                      zic_error **error);

/* The bars of a rootogram: from, to, observed and expected. Large counts and amounts are pooled. */
zic_status zic_prediction_rootogram(const zic_prediction *prediction, zic_result **result,
                                    zic_error **error);

/* A normal quantile plot: normal, residual, and the lower and upper edge of an envelope that holds
 * all the points in 95% of samples from the model. */
zic_status zic_prediction_quantile_plot(const zic_prediction *prediction, zic_result **result,
                                        zic_error **error);

/* Quantile residuals against a column, or against the fitted means if that is NULL. `points` has
 * the columns row, x and residual, for at most about 3,000 rows. `quartiles` has x, level, lower,
 * median and upper, for a few bins of all the rows. A text column's levels lie at x = 0, 1 and so
 * on. */
zic_status zic_prediction_residual_plot(const zic_prediction *prediction, const char *column,
                                        zic_result **points, zic_result **quartiles,
                                        zic_error **error);

/* Pearson's chi-square test of observed against expected frequencies. */
typedef struct zic_goodness zic_goodness;

/* Single numbers of that test. */
enum {
    ZIC_GOODNESS_STATISTIC = 0, /* the sum of (observed - expected)^2 / expected */
    ZIC_GOODNESS_DF = 1,        /* under the model, the statistic over the scale is chi-square */
    ZIC_GOODNESS_SCALE = 2,
    ZIC_GOODNESS_P = 3,           /* the next two combined; NaN if there is nothing to test */
    ZIC_GOODNESS_CELLS_P = 4,     /* of the statistic; NaN, as are its df and scale, likewise */
    ZIC_GOODNESS_DISPERSION_P = 5 /* only with latent terms, and a family without dispersion */
};

/* Runs the test, pooling neighbouring counts until each cell expects `least_expected` rows, for
 * which 5 is usual. The p-value allows for the covariates and for the estimation of parameters.
 * Kept latent terms are conditioned on. Where any is averaged over, or the rows are not the fitted
 * ones, it comes from simulated responses, and the statistic discounts the patterns of difference
 * that latent effects alone would cause. */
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
