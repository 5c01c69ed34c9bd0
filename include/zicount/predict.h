/* Predictions for rows, with errors and intervals, and their averages and contrasts. */
#ifndef ZICOUNT_PREDICT_H
#define ZICOUNT_PREDICT_H

#include <zicount/fit.h>
#include <zicount/result.h>
#include <zicount/table.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What can be predicted. Three of them take a number, `at`, which the others ignore. */
enum {
    ZIC_QUANTITY_MEAN = 0,         /* E[Y], zeros included */
    ZIC_QUANTITY_COUNT_MEAN = 1,   /* the family's mean, before inflation or truncation */
    ZIC_QUANTITY_VARIANCE = 2,     /* Var[Y] */
    ZIC_QUANTITY_P_ZERO = 3,       /* P(Y = 0) */
    ZIC_QUANTITY_P_STRUCTURAL = 4, /* the zero part's probability; 0 without one */
    ZIC_QUANTITY_P_STRUCTURAL_GIVEN_ZERO = 5, /* that an observed zero came from the zero part */
    ZIC_QUANTITY_PROBABILITY = 6,             /* P(Y = at) */
    ZIC_QUANTITY_CUMULATIVE = 7,              /* P(Y <= at) */
    ZIC_QUANTITY_QUANTILE = 8,                /* the least y with P(Y <= y) >= at */
    ZIC_QUANTITY_COUNT_PREDICTOR = 9,         /* the linear predictors, offsets included */
    ZIC_QUANTITY_ZERO_PREDICTOR = 10,
    ZIC_QUANTITY_DISPERSION_PREDICTOR = 11
};

/* How a prediction treats a latent term. Exchangeable terms, which are groups, follow
 * zic_prediction_set_groups. Structural ones (smooths, trends and fields) are part of the fitted
 * surface, and are known unless zic_prediction_set_term names them. */
enum {
    ZIC_GROUPS_AUTO = 0,       /* as the ZIC_USE says */
    ZIC_GROUPS_KNOWN = 1,      /* the fitted effects; a group that was not fitted is new */
    ZIC_GROUPS_NEW = 2,        /* the average over effects, with the spread of one new group */
    ZIC_GROUPS_POPULATION = 3, /* the average over effects, with the error of that average */
    ZIC_GROUPS_TYPICAL = 4     /* every effect at 0 */
};

/* What a prediction is used for, and what ZIC_GROUPS_AUTO then means for groups. */
enum {
    ZIC_USE_ROWS = 0,       /* values, draws, and response and Pearson residuals: known */
    ZIC_USE_AVERAGES = 1,   /* averages, contrasts, margins, means and curves: population */
    ZIC_USE_TOTALS = 2,     /* known */
    ZIC_USE_SIMULATION = 3, /* new, or known for a posterior */
    ZIC_USE_CHECKS = 4      /* quantile residuals, frequencies and tests: known, with their error */
};

/* The numbers that describe one estimate, as indices into an array of ZIC_ESTIMATE_LENGTH. */
enum {
    ZIC_ESTIMATE_VALUE = 0,
    ZIC_ESTIMATE_SE = 1,
    ZIC_ESTIMATE_LOWER = 2,
    ZIC_ESTIMATE_UPPER = 3,
    ZIC_ESTIMATE_P = 4, /* two-sided Wald test of no difference; NaN where there is none */
    ZIC_ESTIMATE_LENGTH = 5
};

/* How two averages are compared. */
enum {
    ZIC_CONTRAST_DIFFERENCE = 0,
    ZIC_CONTRAST_RATIO = 1
};

/* Builds the design of new rows with the formula, levels and transformations of a fit. The table
 * needs no response, and the columns of grouped terms' groups only where a prediction uses them. A
 * level of a fixed factor that was not fitted is an error. */
zic_status zic_design_from_fit(const zic_table *table, const zic_fit *fit, zic_design **design,
                               zic_error **error);

/* The common case in one call: a ZIC_QUANTITY that takes no number, for each row of a design, with
 * NaN in incomplete rows. `se` may be NULL. `length` is the number of rows. */
zic_status zic_fit_predict(const zic_fit *fit, const zic_design *design, int32_t quantity,
                           double *estimate, double *se, int64_t length, zic_error **error);

/* A model applied to the rows of a design. It computes on demand, and stores no results. Once its
 * setters have been called, threads may share it. */
typedef struct zic_prediction zic_prediction;

/* Applies a fit to a design with the same columns. Both must outlive the prediction. `spec` gives
 * the threads, the seed and the progress callback; if it is NULL, the fit's threads and seed. */
zic_status zic_prediction_new(const zic_fit *fit, const zic_design *design, const zic_spec *spec,
                              zic_prediction **prediction, zic_error **error);

/* Applies the model of `spec` with given coefficients, in a fit's order, to a design that must
 * outlive the prediction. Errors are 0, and every latent term counts as a group, at first a new
 * one. Hyperparameters are on their reported scale, except that among three or more effects a
 * correlation is the partial one, given the earlier effects. The main use is simulation. */
zic_status zic_prediction_from_parameters(const zic_spec *spec, const zic_design *design,
                                          const double *parameters, int64_t length,
                                          zic_prediction **prediction, zic_error **error);

/* Releases a prediction. */
void zic_prediction_free(zic_prediction *prediction);

/* Chooses a ZIC_GROUPS value for the exchangeable terms. The default is ZIC_GROUPS_AUTO. */
zic_status zic_prediction_set_groups(zic_prediction *prediction, int32_t groups, zic_error **error);

/* Chooses one for the latent terms with a label, such as "(1 | site)" or "rw2(year)", whatever
 * their kind. Spaces do not count, and "zero:(1 | site)" names that of one part. */
zic_status zic_prediction_set_term(zic_prediction *prediction, const char *term, int32_t groups,
                                   zic_error **error);

/* How each latent term is treated in a ZIC_USE, in the columns term, part, exchangeable and
 * treatment. The notes say the same in words, and warn of rows that lack the fit's weights. */
zic_status zic_prediction_terms(const zic_prediction *prediction, int32_t use, zic_result **result,
                                zic_error **error);

/* Sets the level of intervals. The default is 0.95. */
zic_status zic_prediction_set_level(zic_prediction *prediction, double level, zic_error **error);

/* A ZIC_QUANTITY for each row, with NaN in incomplete rows. Errors are by the delta method, and
 * intervals are symmetric on the log or logit scale; a posterior gives its mean, standard deviation
 * and equal-tailed interval. A value that rests on a diverging coefficient has no error, and a
 * one-sided or unbounded interval. Any of the arrays may be NULL, which saves its cost. `length` is
 * the number of rows. */
zic_status zic_prediction_values(const zic_prediction *prediction, int32_t quantity, double at,
                                 double *estimate, double *se, double *lower, double *upper,
                                 int64_t length, zic_error **error);

/* Joint draws of a ZIC_QUANTITY, other than a quantile, for each row: one draw after another, with
 * NaN in incomplete rows. Each takes the parameters and effects from the posterior, or from the
 * normal approximation to a maximum, and depends only on the seed and its number, which counts from
 * `first`. `length` is the number of rows times `count`. */
zic_status zic_prediction_draws(const zic_prediction *prediction, int32_t quantity, double at,
                                int64_t first, int64_t count, double *draws, int64_t length,
                                zic_error **error);

/* Sums a ZIC_QUANTITY over the rows, times their weights and their values in the column `area`.
 * `by` names columns, separated by commas, and the result has a row for each combination of their
 * levels, in order. Either may be NULL. After those columns come total, total_se, total_lower and
 * total_upper, from the joint uncertainty of the parameters and effects. The total is the mean over
 * the effects given the data, so it has no retransformation bias. It is NaN if a row is incomplete.
 */
zic_status zic_prediction_total(const zic_prediction *prediction, int32_t quantity, double at,
                                const char *by, const char *area, zic_result **result,
                                zic_error **error);

/* Relative risks: the mean count of a set of rows, over that which their exposure would give at
 * `rate`. Exposure is the exponential of the count part's offset, or the trials. A `rate` of 0
 * stands for the fitted rate of all the complete rows, whose uncertainty then counts too. `by` is
 * as in zic_prediction_total, and NULL stands for the areas of a car, icar or bym2 term. After
 * those columns come observed (if the design has a response), expected, estimate, se, lower, upper
 * and exceedance: the probability of a risk above `threshold`, for which 0 stands for 1. */
zic_status zic_prediction_risks(const zic_prediction *prediction, const char *by, double rate,
                                double threshold, zic_result **result, zic_error **error);

/* The weighted average of a ZIC_QUANTITY, other than a quantile, over the complete rows; NaN if the
 * fit cannot estimate one of them. `length` is ZIC_ESTIMATE_LENGTH. */
zic_status zic_prediction_average(const zic_prediction *prediction, int32_t quantity, double at,
                                  double *result, int64_t length, zic_error **error);

/* Compares that average with the same model's average over the rows of `baseline`, by a
 * ZIC_CONTRAST. `length` is ZIC_ESTIMATE_LENGTH. */
zic_status zic_prediction_contrast(const zic_prediction *prediction, const zic_design *baseline,
                                   int32_t quantity, double at, int32_t contrast, double *result,
                                   int64_t length, zic_error **error);

/* Average marginal effects: a slope for each numeric variable of a formula, and a difference from
 * the reference level for each other level of a factor. */
typedef struct zic_margins zic_margins;

/* Computes the effects on a ZIC_QUANTITY, averaged as by zic_prediction_average. `variable` names
 * one column of the table, or is NULL for all that the fixed terms, smooths and trends use. */
zic_status zic_margins_new(const zic_prediction *prediction, const char *variable, int32_t quantity,
                           double at, zic_margins **margins, zic_error **error);

/* The same as a table, after the average itself, in the columns variable, contrast, estimate, se,
 * lower, upper and p. `by` is as in zic_prediction_total, and unless NULL gives them within each
 * set of rows.
 */
zic_status zic_prediction_margins(const zic_prediction *prediction, const char *variable,
                                  int32_t quantity, double at, const char *by, zic_result **result,
                                  zic_error **error);

/* Releases marginal effects. */
void zic_margins_free(zic_margins *margins);

/* The number of effects. */
int64_t zic_margins_count(const zic_margins *margins);

/* The variable of an effect. */
const char *zic_margins_variable(const zic_margins *margins, int64_t index);

/* What an effect compares: "slope", or two levels, as in "Women - Men". */
const char *zic_margins_contrast(const zic_margins *margins, int64_t index);

/* One ZIC_ESTIMATE number of an effect. */
double zic_margins_value(const zic_margins *margins, int64_t index, int32_t number);

#ifdef __cplusplus
}
#endif

#endif
