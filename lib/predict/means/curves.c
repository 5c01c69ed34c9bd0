/* Effect curves: estimated marginal means along the variables of each term. */
#include "data/formula/syntax.h"
#include "predict/means/reference_grid.h"
#include "predict/quantity.h"
#include "predict/treatment.h"

#include <math.h>
#include <stdlib.h>
#include <zicount/zicount.h>

enum {
    CURVE_POINTS = 80,      /* along an amount: enough for the eye */
    MOST_TIME_POINTS = 400, /* a series is rough, so it keeps more of its own times */
    FEW_NUMBERS = 12,       /* an amount with no more values is shown at those alone */
    MOST_CURVES = 8,        /* in one panel, for the levels of a second variable */
    /* Each point averages over at most so many combinations of the other columns. It is prime. */
    MOST_AVERAGED = 241
};

/* Where the second variable of an interaction is held, if it is an amount. */
static const double second_quantiles[] = {0.1, 0.5, 0.9};

typedef struct {
    const zi_column *x, *by; /* the second may be NULL */
} curve;

typedef struct {
    zi_reporter reporter;
    zi_grid_source source;
    curve *curves;
    int64_t count;
    zic_result *table;
    bool sampled;
} tracer;

static bool is_drawn(const tracer *self, const zi_input *input)
{
    return (input->role == ZI_INPUT_FIXED || input->role == ZI_INPUT_TREND ||
            input->role == ZI_INPUT_TIME) &&
           zi_input_is_needed(self->source.prediction, self->source.needs, input);
}

static zic_status add_curve(tracer *self, curve added, zic_error **error)
{
    zi_axis x, by = {0};
    ZI_CHECK(zi_axis_of_levels(&self->source, added.x, &x, error));
    if (added.by)
        ZI_CHECK(zi_axis_of_levels(&self->source, added.by, &by, error));
    /* An amount runs along the axis, or else the variable with more levels. */
    bool x_is_amount = x.numbers && x.count > 2, by_is_amount = by.numbers && by.count > 2;
    if (added.by && !x_is_amount && (by_is_amount || by.count > x.count)) {
        added = (curve){added.by, added.x};
        by = x;
    }
    if (by.numbers == NULL && by.count > MOST_CURVES)
        added.by = NULL;
    for (const curve *other = self->curves; other < self->curves + self->count; other++)
        if (other->x == added.x && other->by == added.by)
            return ZIC_OK;
    self->curves[self->count++] = added;
    return ZIC_OK;
}

/* A variable that interacts is shown only with its partner, unless it is asked for by name. */
static bool is_shown(const tracer *self, curve candidate, const zi_column *asked)
{
    if (asked && candidate.x != asked)
        return false;
    for (const curve *other = self->curves; !candidate.by && other < self->curves + self->count;
         other++)
        if (other->by && (other->x == candidate.x || (other->by == candidate.x && !asked)))
            return false;
    return true;
}

/* Each term gives a curve along its first two variables, and one along each further variable. */
static zic_status list_curves(tracer *self, zic_error **error)
{
    zi_inputs inputs = self->source.inputs;
    self->curves = ZI_NEW(self->source.pool, curve, 2 * inputs.count);
    ZI_CHECK(ZI_POOL_STATUS(self->source.pool, error));
    curve pair = {NULL};
    for (const zi_input *input = inputs.list; input < inputs.list + inputs.count; input++) {
        if (input == inputs.list || input->term != input[-1].term || input->part != input[-1].part)
            pair = (curve){NULL};
        if (!is_drawn(self, input))
            continue;
        ZI_CHECK(add_curve(self, (curve){input->column}, error));
        if (pair.x == NULL) {
            pair.x = input->column;
        } else if (pair.by == NULL && pair.x != input->column) {
            pair.by = input->column;
            ZI_CHECK(add_curve(self, pair, error));
        }
    }
    return ZIC_OK;
}

static zic_status choose_points(const tracer *self, const zi_column *column, zi_axis *axis,
                                zic_error **error)
{
    ZI_CHECK(zi_axis_of_levels(&self->source, column, axis, error));
    if (axis->numbers == NULL || axis->count <= FEW_NUMBERS)
        return ZIC_OK;
    bool series = false;
    for (int64_t k = 0; k < self->source.inputs.count; k++)
        series |= self->source.inputs.list[k].column == column &&
                  self->source.inputs.list[k].role == ZI_INPUT_TIME;
    /* Dates are whole days, so a short span of them has no more points than its own. */
    series |= column->time_unit && axis->numbers[axis->count - 1] - axis->numbers[0] < CURVE_POINTS;
    int64_t last = axis->count - 1,
            count = series ? zi_min(last + 1, MOST_TIME_POINTS) : CURVE_POINTS;
    double *x = ZI_NEW(self->source.pool, double, count);
    ZI_CHECK(ZI_POOL_STATUS(self->source.pool, error));
    for (int64_t k = 0; k < count; k++) {
        double share = (double)k / (double)(count - 1);
        x[k] = series ? axis->numbers[k * last / (count - 1)]
                      : (1 - share) * axis->numbers[0] + share * axis->numbers[last];
        x[k] = column->time_unit ? rint(x[k]) : x[k];
    }
    *axis = zi_axis_of_numbers(column, x, count, self->source.pool);
    return ZI_POOL_STATUS(self->source.pool, error);
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static zic_status choose_second(const tracer *self, const zi_column *column, zi_axis *axis,
                                zic_error **error)
{
    const zi_grid_source *source = &self->source;
    ZI_CHECK(zi_axis_of_levels(source, column, axis, error));
    if (axis->numbers == NULL || axis->count <= ZI_LENGTH(second_quantiles) + 1)
        return ZIC_OK;
    double *sorted = ZI_NEW_RAW(source->pool, double, source->design->rows);
    double *chosen = ZI_NEW(source->pool, double, ZI_LENGTH(second_quantiles));
    ZI_CHECK(ZI_POOL_STATUS(source->pool, error));
    int64_t rows = 0, count = 0;
    for (int64_t row = 0; row < source->design->rows; row++)
        if (source->weights[row] > 0)
            sorted[rows++] = column->numbers[row];
    qsort(sorted, (size_t)rows, sizeof *sorted, ascending);
    for (int k = 0; k < ZI_LENGTH(second_quantiles); k++) {
        chosen[count] = sorted[(int64_t)(second_quantiles[k] * (double)rows)];
        count += count == 0 || chosen[count] > chosen[count - 1];
    }
    *axis = zi_axis_of_numbers(column, chosen, count, source->pool);
    return ZI_POOL_STATUS(source->pool, error);
}

static bool enters(const tracer *self, curve drawn, int part)
{
    for (int64_t k = 0; k < self->source.inputs.count; k++) {
        const zi_input *input = &self->source.inputs.list[k];
        if (input->part == part && is_drawn(self, input) &&
            (input->column == drawn.x || input->column == drawn.by))
            return true;
    }
    return false;
}

/* Two numbers are shown as levels. A date has both a number and a label. */
static void add_point(const tracer *self, const zi_axis *by, const zi_axis *x, int64_t cell,
                      int32_t quantity, const double *numbers)
{
    zic_result *table = self->table;
    bool amount = x->numbers && x->count > 2;
    zi_result_add_row(table);
    zi_result_set_text(table, "variable", x->column->name);
    zi_result_set_number(table, "x", amount ? x->numbers[cell % x->count] : NAN);
    zi_result_set_text(table, "level",
                       amount && !x->column->time_unit ? NULL : x->labels[cell % x->count]);
    zi_result_set_text(table, "by", by ? by->column->name : NULL);
    zi_result_set_text(table, "by_level", by ? by->labels[cell / x->count] : NULL);
    zi_result_set_text(table, "quantity", zic_constant_name("quantity", quantity));
    zi_result_set_estimate(table, numbers);
}

static zic_status trace_quantity(tracer *self, const zi_axis *axes, int64_t count, int32_t quantity,
                                 zic_error **error)
{
    zic_status status;
    zi_pool pool = {0}, scratch = {0};
    zi_reference_grid grid;
    ZI_TRY(zi_reference_grid_average(&self->source,
                                     (zi_grid_request){axes, count, count, MOST_AVERAGED}, quantity,
                                     0, &pool, &grid, error));
    self->sampled |= grid.sampled;
    for (int64_t cell = 0; cell < grid.cell_count; cell++) {
        zi_average mean;
        double numbers[ZIC_ESTIMATE_LENGTH];
        zi_pool_free(&scratch);
        ZI_TRY(zi_reference_grid_mean(&grid, cell, &scratch, &mean, error));
        ZI_TRY(
            zi_average_report(&self->reporter, &mean, zi_quantity_range(quantity), numbers, error));
        add_point(self, count > 1 ? axes : NULL, &axes[count - 1], cell, quantity, numbers);
    }
out:
    zi_pool_free(&scratch);
    zi_pool_free(&pool);
    return status;
}

/* The axes of one line of a surface: the second variable at its k-th value, and the first over the
 * rows within half a step of that value. Far from those the surface is mere extrapolation. */
static zic_status choose_line(const tracer *self, const zi_axis whole[2], int64_t k,
                              zi_axis line[2], zic_error **error)
{
    const zi_grid_source *source = &self->source;
    const double *held = whole[0].numbers, *second = whole[0].column->numbers;
    double below = k > 0 ? held[k] - held[k - 1] : held[k + 1] - held[k];
    double above = k + 1 < whole[0].count ? held[k + 1] - held[k] : below;
    double from = held[k] - below / 2, to = held[k] + above / 2;
    double least = INFINITY, most = -INFINITY;
    for (int64_t row = 0; row < source->design->rows; row++)
        if (source->weights[row] > 0 && second[row] >= from && second[row] <= to) {
            least = fmin(least, whole[1].column->numbers[row]);
            most = fmax(most, whole[1].column->numbers[row]);
        }
    double *x = ZI_NEW(source->pool, double, CURVE_POINTS);
    ZI_CHECK(ZI_POOL_STATUS(source->pool, error));
    for (int j = 0; j < CURVE_POINTS; j++)
        x[j] = least + (most - least) * j / (CURVE_POINTS - 1);
    line[0] = zi_axis_of_numbers(whole[0].column, held + k, 1, source->pool);
    line[1] = most > least ? zi_axis_of_numbers(whole[1].column, x, CURVE_POINTS, source->pool)
                           : whole[1];
    return ZI_POOL_STATUS(source->pool, error);
}

static zic_status trace(tracer *self, curve drawn, zic_error **error)
{
    static const int32_t quantities[] = {ZIC_QUANTITY_COUNT_MEAN, ZIC_QUANTITY_P_STRUCTURAL,
                                         ZIC_QUANTITY_DISPERSION_PREDICTOR, ZIC_QUANTITY_MEAN};
    zi_axis axes[2], lines[ZI_LENGTH(second_quantiles)][2];
    int64_t count = 1 + (drawn.by != NULL);
    if (drawn.by)
        ZI_CHECK(choose_second(self, drawn.by, &axes[0], error));
    ZI_CHECK(choose_points(self, drawn.x, &axes[count - 1], error));
    bool surface = drawn.by && axes[0].numbers && axes[0].count == ZI_LENGTH(lines) &&
                   axes[1].numbers && axes[1].count == CURVE_POINTS && !drawn.x->time_unit;
    for (int64_t k = 0; surface && k < ZI_LENGTH(lines); k++)
        ZI_CHECK(choose_line(self, axes, k, lines[k], error));
    /* Without a zero mechanism, the count part's mean is the mean. */
    bool plain = self->source.prediction->kernel.law.zeros == ZIC_ZEROS_NONE;
    for (int part = plain; part <= ZI_DESIGN_PARTS; part++) {
        if (part < ZI_DESIGN_PARTS && !enters(self, drawn, part))
            continue;
        for (int64_t k = 0; k < (surface ? ZI_LENGTH(lines) : 1); k++)
            ZI_CHECK(
                trace_quantity(self, surface ? lines[k] : axes, count, quantities[part], error));
    }
    return ZIC_OK;
}

static zic_status trace_all(tracer *self, const char *variable, zic_error **error)
{
    const zic_prediction *prediction = self->reporter.prediction;
    const zi_column *asked = NULL;
    ZI_CHECK(zi_grid_source_init(&self->source, prediction, &self->reporter.pool, error));
    if (variable)
        ZI_CHECK(zi_design_find_column(self->source.design, variable, &asked, error));
    ZI_CHECK(list_curves(self, error));
    bool any = false;
    for (int64_t c = 0; c < self->count; c++)
        if (is_shown(self, self->curves[c], asked)) {
            ZI_CHECK(trace(self, self->curves[c], error));
            any = true;
        }
    if (!any)
        return ZI_FAIL(error, ZIC_ERROR_FORMULA, "no fixed term, smooth or time term uses %s%s%s",
                       variable ? "`" : "", variable ? variable : "a variable",
                       variable ? "`" : "");
    zi_result_add_note(self->table,
                       "Other factors are averaged with equal weights%s, and other numbers are at "
                       "their means.",
                       self->sampled ? " over an even sample of their combinations" : "");
    zi_prediction_add_notes(prediction, ZIC_USE_AVERAGES, self->table);
    return ZIC_OK;
}

zic_status zic_prediction_curves(const zic_prediction *prediction, const char *variable,
                                 zic_result **result, zic_error **error)
{
    ZI_REQUIRE_POINTER(result);
    *result = NULL;
    ZI_REQUIRE_POINTER(prediction);
    tracer self = {{prediction}, .table = zi_result_new("Effect curves", 0)};
    zic_status status = trace_all(&self, variable, error);
    zi_pool_free(&self.reporter.pool);
    return zi_result_deliver(self.table, status, result, error);
}
