/* The numbers behind the plots of a check. */
#include "check/bins.h"
#include "check/frequencies.h"
#include "check/positions.h"
#include "density/test_tails.h"
#include "predict/inputs.h"
#include "tabular/result.h"

#include <math.h>

enum {
    MOST_SINGLE_COUNTS = 100, /* bars of a rootogram, beyond which counts are pooled */
    LEAST_BARS = 4,
    MOST_QUANTILES = 400,
    MOST_POINTS = 3000, /* more only blacken a plot */
    BISECTIONS = 30
};

/* The last bar of a rootogram holds at most this share of the positive responses. */
static const double last_bar_share = 0.01;

/* A quantile plot's envelope holds all the points with the probability 1 - this. */
static const double envelope_tail = 0.05;

/* Beyond this a normal quantile is of no use to a plot. */
static const double farthest_quantile = 9;

static void add_bar(zic_result *table, double from, double to, double observed, double expected)
{
    zi_result_add_row(table);
    zi_result_set_number(table, "from", from);
    zi_result_set_number(table, "to", to);
    zi_result_set_number(table, "observed", observed);
    zi_result_set_number(table, "expected", expected);
}

static zic_status add_pooled_bars(const zic_prediction *prediction, zic_result *table,
                                  zic_error **error)
{
    zi_prediction_pass pass;
    zic_status status;
    zi_cells cells;
    bool amounts = zi_family_is_continuous(prediction->kernel.family);
    ZI_TRY(zi_prediction_pass_init(&pass, prediction, ZI_CHECK_NEEDS, ZI_PREDICT_CHECK, error));
    ZI_TRY(zi_cells_choose(&cells, &pass, 1, &pass.pool, error));
    for (int64_t c = 0; c < cells.count; c++) {
        /* The positive amounts start at the least double, which reads as 0. */
        double next = c + 1 == cells.count           ? INFINITY
                      : isnormal(cells.least[c + 1]) ? cells.least[c + 1]
                                                     : 0;
        add_bar(table, isnormal(cells.least[c]) ? cells.least[c] : 0, next - !amounts,
                cells.observed[c], cells.expected[c]);
    }
out:
    zi_prediction_pass_free(&pass);
    return status;
}

static zic_status add_bars(const zic_prediction *prediction, zic_result *table, zic_error **error)
{
    if (zi_family_is_continuous(prediction->kernel.family))
        return add_pooled_bars(prediction, table, error);
    double observed[MOST_SINGLE_COUNTS + 1], expected[MOST_SINGLE_COUNTS + 1], positive = 0;
    int last = MOST_SINGLE_COUNTS;
    ZI_CHECK(zic_prediction_frequencies(prediction, observed, expected, last + 1, error));
    for (int k = 1; k <= last; k++)
        positive += observed[k];
    for (; last >= LEAST_BARS && observed[last] + observed[last - 1] <= last_bar_share * positive;
         last--) {
        observed[last - 1] += observed[last];
        expected[last - 1] += expected[last];
    }
    if (last == MOST_SINGLE_COUNTS)
        return add_pooled_bars(prediction, table, error);
    for (int k = 0; k <= last; k++)
        add_bar(table, k, k < last ? (double)k : INFINITY, observed[k], expected[k]);
    return ZIC_OK;
}

zic_status zic_prediction_rootogram(const zic_prediction *prediction, zic_result **result,
                                    zic_error **error)
{
    ZI_REQUIRE_POINTER(result);
    *result = NULL;
    ZI_REQUIRE_POINTER(prediction);
    zic_result *made = zi_result_new("", 0);
    return zi_result_deliver(made, add_bars(prediction, made, error), result, error);
}

/* The tail at which every one of n order statistics is bounded, so that all lie within their bounds
 * together. This is the asymptotic equal local level, with a correction for finite n. */
static double local_tail(double n)
{
    const double correction = 1.3, least_n = 20;
    double log_n = log(fmax(n, least_n)), log_log_n = log(log_n);
    return -log1p(-envelope_tail) / (2 * log_log_n * log_n) *
           (1 - correction * log(log_log_n) / log_log_n);
}

/* The z that the a-th lowest of a + b - 1 standard normals exceeds with the probability `tail`. Its
 * probability is Beta(a, b), and its odds a multiple of an F variable. */
static double order_bound(double a, double b, double tail)
{
    double low = -farthest_quantile, high = farthest_quantile;
    for (int step = 0; step < BISECTIONS; step++) {
        double z = (low + high) / 2, odds = zi_normal_tail(-z) / zi_normal_tail(z);
        *(zi_f_tail(odds * b / a, 2 * a, 2 * b) > tail ? &low : &high) = z;
    }
    return high;
}

zic_status zic_prediction_quantile_plot(const zic_prediction *prediction, zic_result **result,
                                        zic_error **error)
{
    ZI_REQUIRE_POINTER(result);
    *result = NULL;
    ZI_REQUIRE_POINTER(prediction);
    double normal[MOST_QUANTILES], residuals[MOST_QUANTILES], n = 0;
    ZI_CHECK(zi_residual_quantiles(prediction, normal, residuals, MOST_QUANTILES, &n, error));
    zic_result *made = zi_result_new("", 0);
    for (int k = 0; k < MOST_QUANTILES && !isnan(normal[k]); k++) {
        double below = zi_normal_tail(-normal[k]) * n + 0.5,
               above = zi_normal_tail(normal[k]) * n + 0.5;
        zi_result_add_row(made);
        zi_result_set_number(made, "normal", normal[k]);
        zi_result_set_number(made, "residual", residuals[k]);
        zi_result_set_number(made, "lower", -order_bound(above, below, local_tail(n) / 2));
        zi_result_set_number(made, "upper", order_bound(below, above, local_tail(n) / 2));
    }
    return zi_result_deliver(made, ZIC_OK, result, error);
}

typedef struct {
    zi_pool pool;
    int64_t rows;
    double *residuals, *weights;
    zi_column column;
    zi_bins bins;
} scatter;

static zic_status find_scatter(scatter *self, const zic_prediction *prediction, const char *name,
                               zic_error **error)
{
    const zi_column *column = NULL;
    if (name)
        ZI_CHECK(zi_design_find_column(prediction->design, name, &column, error));
    self->residuals = ZI_NEW(&self->pool, double, self->rows);
    self->weights = ZI_NEW(&self->pool, double, self->rows);
    double *means = ZI_NEW(&self->pool, double, self->rows);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    ZI_CHECK(zi_quantile_residuals(prediction, self->residuals, means, error));
    for (int64_t row = 0; row < self->rows; row++)
        self->weights[row] =
            !isnan(self->residuals[row]) && zi_observed_weight(prediction->design, row) > 0;
    self->column = column ? *column : (zi_column){"(fitted)", means};
    return zi_bins_of_column(&self->column, self->weights, self->rows, &self->pool, &self->bins,
                             error);
}

static double x_of(const scatter *self, int64_t row)
{
    return self->bins.labels ? self->bins.of_row[row] : self->column.numbers[row];
}

static void add_points(const scatter *self, zic_result *points)
{
    zi_result_declare(points, "row", ZIC_CELL_INTEGER);
    zi_result_declare(points, "x", ZIC_CELL_NUMBER);
    zi_result_declare(points, "residual", ZIC_CELL_NUMBER);
    for (int64_t row = 0; row < self->rows; row++) {
        /* A hash thins the rows, the same for every variable and in step with none. */
        if (self->bins.of_row[row] < 0 ||
            (self->rows > MOST_POINTS &&
             zi_mix_bits((uint64_t)row) % (uint64_t)self->rows >= MOST_POINTS))
            continue;
        zi_result_add_row(points);
        zi_result_set_integer(points, "row", row + 1);
        zi_result_set_number(points, "x", x_of(self, row));
        zi_result_set_number(points, "residual", self->residuals[row]);
    }
}

static zic_status add_quartiles(scatter *self, zic_result *quartiles, zic_error **error)
{
    double *x = ZI_NEW_RAW(&self->pool, double, self->rows),
           *y = ZI_NEW_RAW(&self->pool, double, self->rows);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    for (int32_t bin = 0; bin < self->bins.count; bin++) {
        int64_t count = 0;
        for (int64_t row = 0; row < self->rows; row++)
            if (self->bins.of_row[row] == bin) {
                x[count] = x_of(self, row);
                y[count++] = self->residuals[row];
            }
        double middle = zi_sample_quantile(x, count, 0.5);
        zi_result_add_row(quartiles);
        zi_result_set_number(quartiles, "x", middle);
        zi_result_set_text(quartiles, "level",
                           self->bins.labels ? self->bins.labels[bin]
                           : self->column.time_unit
                               ? zi_column_label(&self->pool, &self->column, rint(middle))
                               : NULL);
        zi_result_set_number(quartiles, "lower", zi_sample_quantile(y, count, 0.25));
        zi_result_set_number(quartiles, "median", zi_sample_quantile(y, count, 0.5));
        zi_result_set_number(quartiles, "upper", zi_sample_quantile(y, count, 0.75));
    }
    return ZI_POOL_STATUS(&self->pool, error);
}

zic_status zic_prediction_residual_plot(const zic_prediction *prediction, const char *column,
                                        zic_result **points, zic_result **quartiles,
                                        zic_error **error)
{
    if (quartiles)
        *quartiles = NULL;
    ZI_REQUIRE_POINTER(points);
    *points = NULL;
    ZI_REQUIRE_POINTER(quartiles);
    ZI_REQUIRE_POINTER(prediction);
    zic_status status;
    scatter self = {.rows = prediction->design->rows};
    zic_result *made[2] = {zi_result_new("", 0), zi_result_new("", 0)};
    ZI_TRY(find_scatter(&self, prediction, column, error));
    add_points(&self, made[0]);
    ZI_TRY(add_quartiles(&self, made[1], error));
out:
    zi_pool_free(&self.pool);
    status = zi_result_deliver(made[0], status, points, error);
    status = zi_result_deliver(made[1], status, quartiles, error);
    if (status != ZIC_OK) {
        zic_result_free(*points);
        *points = NULL;
    }
    return status;
}
