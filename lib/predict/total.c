/* Predictions for many rows together: their weighted totals, and joint draws. */
#include "predict/average.h"
#include "predict/quantity.h"
#include "predict/simulator.h"
#include "predict/strata.h"
#include "predict/treatment.h"

#include <math.h>

static const char *const total_names[] = {"total", "total_se", "total_lower", "total_upper", NULL};

static zic_status read_areas(const zic_design *design, const char *name, const double **areas,
                             zic_error **error)
{
    const zi_column *column;
    ZI_CHECK(zi_design_find_column(design, name, &column, error));
    ZI_CHECK(zi_column_require_numbers(column, design->rows, error));
    *areas = column->numbers;
    for (int64_t row = 0; row < design->rows; row++)
        if (column->numbers[row] < 0 || isinf(column->numbers[row]))
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "row %lld: the area `%s` is %g, but must be finite and not negative",
                           (long long)row + 1, name, column->numbers[row]);
    return ZIC_OK;
}

/* A row that joined no total would make them add up to less than the whole. */
static zic_status require_strata(const zi_strata *strata, int64_t rows, const char *by,
                                 zic_error **error)
{
    for (int64_t row = 0; strata->of_row && row < rows; row++)
        if (strata->of_row[row] < 0)
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "row %lld lacks a value of `%s`, so it belongs to no total",
                           (long long)row + 1, by);
    return ZIC_OK;
}

static zic_status add_total(zi_reporter *reporter, const zi_sums *sums, int64_t cell,
                            int32_t quantity, zic_result *made, double *left_out, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zi_average total;
    double numbers[ZIC_ESTIMATE_LENGTH];
    bool real = zi_quantity_range(quantity) == ZI_RANGE_REAL;
    ZI_TRY(zi_sums_get(sums, cell, &pool, &total, error));
    *left_out += total.left_out;
    total.value = total.left_out > 0 ? NAN : total.value;
    ZI_TRY(zi_average_report(reporter, &total, real ? ZI_RANGE_REAL : ZI_RANGE_POSITIVE, numbers,
                             error));
    for (int k = 0; total_names[k]; k++)
        zi_result_set_number(made, total_names[k], numbers[k]);
out:
    zi_pool_free(&pool);
    return status;
}

static zic_status find_totals(zi_reporter *reporter, zi_sum_request request, const char *by,
                              const char *area, zic_result *made, zic_error **error)
{
    const zic_prediction *prediction = reporter->prediction;
    const zic_design *design = prediction->design;
    zi_strata strata;
    zi_sums *sums;
    ZI_CHECK(zi_design_strata(design, by, &reporter->pool, &strata, error));
    ZI_CHECK(require_strata(&strata, design->rows, by, error));
    if (area)
        ZI_CHECK(read_areas(design, area, &request.scale, error));
    /* Weights that are named as the areas count once. */
    if (request.scale == design->weights.data)
        request.scale = NULL;
    request.cells = strata.of_row;
    request.cell_count = strata.count;
    ZI_CHECK(zi_sums_new(prediction, design, request, &reporter->pool, &sums, error));
    double left_out = 0;
    for (int64_t cell = 0; cell < strata.count; cell++) {
        zi_strata_add_row(&strata, cell, made);
        ZI_CHECK(add_total(reporter, sums, cell, request.quantity, made, &left_out, error));
    }
    zi_prediction_add_notes(prediction, ZIC_USE_TOTALS, made);
    if (design->weights.data)
        zi_result_add_note(made, "Each row counts by its weight.");
    if (left_out > 0)
        zi_result_add_note(
            made,
            "A total is missing where a row lacks a value or cannot be estimated, as "
            "%.0f of these do.",
            left_out);
    return ZIC_OK;
}

zic_status zic_prediction_total(const zic_prediction *prediction, int32_t quantity, double at,
                                const char *by, const char *area, zic_result **result,
                                zic_error **error)
{
    ZI_REQUIRE_POINTER(result);
    *result = NULL;
    ZI_REQUIRE_POINTER(prediction);
    zi_reporter reporter = {prediction};
    zic_result *made = zi_result_new("Totals", 0);
    zic_status status = find_totals(&reporter, (zi_sum_request){ZIC_USE_TOTALS, quantity, at}, by,
                                    area, made, error);
    zi_pool_free(&reporter.pool);
    return zi_result_deliver(made, status, result, error);
}

typedef struct {
    zi_simulator simulator;
    int32_t quantity;
    double at[ZI_STRIDE], *draw;
} drawer;

static void draw_block(void *context, zi_predictors *block, zi_random *random, int64_t task)
{
    const drawer *self = context;
    zi_value_and_gradient *result = &block->function[ZI_AT_RESULT];
    zi_quantity_evaluate(block, NULL, zi_predictors_factor_at(block, self->simulator.hyper),
                         (zi_quantity_request){self->quantity, self->at}, false, result);
    zi_predictors_deliver(block, result->value, self->draw);
}

zic_status zic_prediction_draws(const zic_prediction *prediction, int32_t quantity, double at,
                                int64_t first, int64_t count, double *draws, int64_t length,
                                zic_error **error)
{
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE_POINTER(draws);
    int64_t rows = prediction->design->rows;
    ZI_CHECK(zi_check_replicates(rows, first, count, length, error));
    ZI_CHECK(zi_quantity_check(&prediction->kernel, quantity, at, error));
    ZI_REQUIRE(quantity != ZIC_QUANTITY_QUANTILE, "a quantile has no joint draws");
    zic_status status;
    drawer self = {.quantity = quantity};
    zi_fill(self.at, at, ZI_STRIDE);
    zi_needs needs = {ZIC_USE_ROWS, zi_quantity_parts(&prediction->kernel, quantity)};
    ZI_TRY(zi_simulator_init(&self.simulator, prediction, needs, 0, ZI_DRAW_EVERYTHING, error));
    self.simulator.pass.rounds = count;
    for (int64_t d = 0; rows > 0 && d < count; d++) {
        self.draw = draws + d * rows;
        ZI_TRY(zi_simulator_run(&self.simulator, first + d, draw_block, &self, error));
    }
out:
    zi_prediction_pass_free(&self.simulator.pass);
    return status;
}
