/* Whether a case's results are near its data, and near those of another case. */
#include "grid.h"

#include <stdio.h>

enum {
    REPLICATES = 40,
    CUT = 3
};

/* Averages lie within so many standard errors of the data's, taken as if the rows were independent.
 * Those over new groups and times may lie twice as far, as there are only 12 and 6 of them. */
static const double most_errors = 2.5;

/* Four standard errors of the mean and the SD of 144 standard normal residuals. */
static const double most_residual_mean = 0.33, most_residual_sd_error = 0.24;

/* How far two fits of one model may differ: in log-likelihood or in a criterion, and in a row's
 * prediction and its standard error, as shares of that error. */
typedef struct {
    double criterion, prediction, error;
} tolerance;

static const tolerance of_maximum = {2e-3, 0.02, 0.02}, of_inla = {0.5, 0.1, 0.1},
                       of_nuts = {4, 0.5, 0.2};

static char fault[160];

static const char *unless_near(const char *what, double actual, double expected, double most)
{
    snprintf(fault, sizeof fault, "%s is %.6g, not within %.3g of %.6g", what, actual, most,
             expected);
    return fabs(actual - expected) <= most ? NULL : fault;
}

#define REQUIRE_NEAR(what, actual, expected, most)                                                 \
    if (unless_near(what, actual, expected, most))                                                 \
    return fault

typedef struct {
    double mean, sd;
} summary;

/* Of the values or, with `cut`, of whether each is at most CUT. */
static summary summarise(const double *values, int count, bool cut)
{
    double sum = 0, squares = 0;
    for (int i = 0; i < count; i++) {
        double x = cut ? values[i] <= CUT : values[i];
        sum += x;
        squares += x * x;
    }
    return (summary){sum / count, sqrt(squares / count - pow(sum / count, 2))};
}

static double number_at(const zic_result *table, const char *column, int64_t row)
{
    return zic_result_numbers(table, zic_result_find(table, column))[row];
}

/* The mean or, with `cut`, the probability of at most CUT. */
static const char *check_averages(const grid_case *chosen, const zic_prediction *prediction,
                                  const double *y, bool cut, zic_error **error)
{
    int32_t quantity = cut ? ZIC_QUANTITY_CUMULATIVE : ZIC_QUANTITY_MEAN;
    summary data = summarise(y, GRID_ROWS, cut);
    double most = most_errors * data.sd / sqrt(GRID_ROWS), values[REPLICATES * GRID_ROWS];
    /* Where the variance may be infinite, the data's SD understates their mean's error. */
    most *= !cut && grid_has_heavy_posterior(chosen) ? 2 : 1;
    GRID_TRY(zic_prediction_values(prediction, quantity, CUT, values, NULL, NULL, NULL, GRID_ROWS,
                                   error));
    REQUIRE_NEAR("the average prediction", summarise(values, GRID_ROWS, false).mean, data.mean,
                 most);
    GRID_TRY(zic_prediction_simulate(prediction, 0, REPLICATES, values,
                                     (int64_t)REPLICATES * GRID_ROWS, error));
    REQUIRE_NEAR("the average simulation", summarise(values, REPLICATES * GRID_ROWS, cut).mean,
                 data.mean, 2 * most);
    if (cut)
        return NULL;
    zic_result *table = NULL;
    GRID_TRY(zic_prediction_total(prediction, quantity, 0, NULL, NULL, &table, error));
    double total = number_at(table, "total", 0);
    zic_result_free(table);
    REQUIRE_NEAR("the total per row", total / GRID_ROWS, data.mean, most);
    GRID_TRY(zic_prediction_margins(prediction, "x", quantity, 0, NULL, &table, error));
    double average = number_at(table, "estimate", 0), slope = number_at(table, "estimate", 1);
    double slope_se = number_at(table, "se", 1);
    zic_result_free(table);
    REQUIRE_NEAR("the average margin", average, data.mean, 2 * most);
    /* The slope is 0.3 on the log scale, which truncation and a bounded count only lessen. */
    REQUIRE_NEAR("the slope of x", slope, 0.2 * average, 0.1 * average + 3 * slope_se);
    return NULL;
}

static const char *check_sense(const grid_case *chosen, const zic_prediction *prediction,
                               const double *y, zic_error **error)
{
    double values[GRID_ROWS];
    GRID_TRY(zic_prediction_residuals(prediction, ZIC_RESIDUAL_QUANTILE, values, GRID_ROWS, error));
    summary residuals = summarise(values, GRID_ROWS, false);
    REQUIRE_NEAR("the residuals' mean", residuals.mean, 0, most_residual_mean);
    REQUIRE_NEAR("the residuals' SD", residuals.sd, 1, most_residual_sd_error);
    const char *found = check_averages(chosen, prediction, y, true, error);
    return found ? found : check_averages(chosen, prediction, y, false, error);
}

const char *grid_find_nonsense(const grid_case *chosen, const zic_fit *fit,
                               const zic_design *design, zic_error **error)
{
    double y[GRID_ROWS];
    zic_prediction *prediction = NULL;
    GRID_TRY(zic_design_response(design, y, GRID_ROWS, error));
    GRID_TRY(zic_prediction_new(fit, design, NULL, &prediction, error));
    const char *found = check_sense(chosen, prediction, y, error);
    zic_prediction_free(prediction);
    return found;
}

static const char *compare(const zic_fit *const fits[2], const zic_design *const designs[2],
                           bool reversed, tolerance most, zic_error **error)
{
    static const int32_t criteria[] = {ZIC_STATISTIC_DIC, ZIC_STATISTIC_WAIC, ZIC_STATISTIC_LOOIC,
                                       ZIC_STATISTIC_LOGLIK};
    bool posterior = !isnan(zic_fit_statistic(fits[0], ZIC_STATISTIC_WAIC));
    for (int k = posterior ? 0 : 3; k < (posterior ? 3 : 4); k++)
        REQUIRE_NEAR(zic_constant_name("statistic", criteria[k]),
                     zic_fit_statistic(fits[0], criteria[k]),
                     zic_fit_statistic(fits[1], criteria[k]), most.criterion);
    double values[2][GRID_ROWS], se[2][GRID_ROWS];
    for (int k = 0; k < 2; k++)
        GRID_TRY(zic_fit_predict(fits[k], designs[k], ZIC_QUANTITY_COUNT_PREDICTOR, values[k],
                                 se[k], GRID_ROWS, error));
    for (int row = 0; row < GRID_ROWS; row++) {
        int twin = reversed ? GRID_ROWS - 1 - row : row;
        REQUIRE_NEAR("a predictor", values[0][row], values[1][twin], most.prediction * se[0][row]);
        REQUIRE_NEAR("a predictor's error", se[0][row], se[1][twin], most.error * se[0][row]);
    }
    return NULL;
}

const char *grid_find_difference(const grid_case *chosen, const zic_fit *fit,
                                 const zic_design *design, const grid_case *other,
                                 zic_error **error)
{
    zic_fit *twin = NULL;
    zic_design *rows = NULL;
    tolerance most = other->method == ZIC_METHOD_NUTS   ? of_nuts
                     : other->method == ZIC_METHOD_INLA ? of_inla
                                                        : of_maximum;
    const char *found =
        grid_fit(other, &rows, &twin, error) != ZIC_OK
            ? "the second fit failed"
            : compare((const zic_fit *[]){fit, twin}, (const zic_design *[]){design, rows},
                      other->disguised != chosen->disguised, most, error);
    zic_fit_free(twin);
    zic_design_free(rows);
    return found;
}
