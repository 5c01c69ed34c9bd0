/* Estimated marginal means (Searle, Speed and Milliken 1980). */
#include "predict/means/means.h"

#include "data/formula/syntax.h"
#include "predict/quantity.h"
#include "predict/treatment.h"

#include <math.h>

/* A column of numbers with more values than this needs some to be chosen. */
enum {
    MOST_UNSTATED_NUMBERS = 100
};

zic_status zic_means_new(const zic_prediction *prediction, int32_t quantity, double at,
                         zic_means **means, zic_error **error)
{
    ZI_REQUIRE_POINTER(means);
    *means = NULL;
    ZI_REQUIRE_POINTER(prediction);
    ZI_CHECK(zi_quantity_check(&prediction->kernel, quantity, at, error));
    zic_means *self = *means = zi_pool_new_handle(sizeof *self);
    if (self == NULL)
        return ZI_OUT_OF_MEMORY(error);
    self->prediction = prediction;
    self->quantity = quantity;
    self->at = at;
    return ZIC_OK;
}

void zic_means_free(zic_means *means)
{
    if (means)
        zi_pool_free(&means->pool);
}

/* A failure leaves the request as it was, and usable. */
static zic_status set_text(zic_means *means, const char *text, const char **target,
                           zic_error **error)
{
    means->pool.failed = false;
    const char *copy = text ? zi_pool_string(&means->pool, text) : NULL;
    ZI_CHECK(ZI_POOL_STATUS(&means->pool, error));
    *target = copy;
    return ZIC_OK;
}

zic_status zic_means_set_by(zic_means *means, const char *columns, zic_error **error)
{
    ZI_REQUIRE_POINTER(means);
    return set_text(means, columns, &means->by, error);
}

zic_status zic_means_set_within(zic_means *means, const char *columns, zic_error **error)
{
    ZI_REQUIRE_POINTER(means);
    return set_text(means, columns, &means->within, error);
}

zic_status zic_means_set_control(zic_means *means, const char *label, zic_error **error)
{
    ZI_REQUIRE_POINTER(means);
    return set_text(means, label, &means->control, error);
}

zic_status zic_means_set_adjustment(zic_means *means, int32_t adjustment, zic_error **error)
{
    ZI_REQUIRE_POINTER(means);
    ZI_REQUIRE(adjustment >= 0 && adjustment <= ZIC_ADJUSTMENT_HOLM,
               "`adjustment` %d is not a ZIC_ADJUSTMENT", adjustment);
    means->adjustment = adjustment;
    return ZIC_OK;
}

zic_status zic_means_add_value(zic_means *means, const char *column, const char *value,
                               zic_error **error)
{
    ZI_REQUIRE_POINTER(means);
    ZI_REQUIRE_POINTER(column);
    ZI_REQUIRE_POINTER(value);
    const zi_column *found;
    zi_stated_value added;
    ZI_CHECK(zi_design_find_column(means->prediction->design, column, &found, error));
    for (int64_t k = 0; k < means->value_count; k++)
        ZI_REQUIRE(means->values[k].column != found->name ||
                       strcmp(means->values[k].value, value) != 0,
                   "`%s` is given the value \"%s\" twice", column, value);
    added.column = found->name;
    ZI_CHECK(set_text(means, value, &added.value, error));
    zi_stated_value *longer =
        zi_pool_extend(&means->pool, means->values, means->value_count, sizeof added);
    ZI_CHECK(ZI_POOL_STATUS(&means->pool, error));
    longer[means->value_count++] = added;
    means->values = longer;
    return ZIC_OK;
}

static bool has_axis(const zi_mean_grid *self, const zi_column *column)
{
    for (int64_t a = 0; a < self->axis_count; a++)
        if (self->axes[a].column == column)
            return true;
    return false;
}

static zic_status add_axis(zi_mean_grid *self, const zic_means *means, const zi_grid_source *source,
                           const zi_column *column, zic_error **error)
{
    ZI_REQUIRE(!has_axis(self, column), "the column `%s` is named twice", column->name);
    ZI_CHECK(zi_grid_check_column(source, column, error));
    const char **texts = ZI_NEW(source->pool, const char *, means->value_count);
    ZI_CHECK(ZI_POOL_STATUS(source->pool, error));
    int64_t count = 0;
    for (int64_t k = 0; k < means->value_count; k++)
        if (strcmp(means->values[k].column, column->name) == 0)
            texts[count++] = means->values[k].value;
    zi_axis *axis = &self->axes[self->axis_count++];
    if (count > 0)
        return zi_axis_of_texts(source, column, texts, count, axis, error);
    ZI_CHECK(zi_axis_of_levels(source, column, axis, error));
    ZI_REQUIRE(axis->numbers == NULL || axis->count <= MOST_UNSTATED_NUMBERS,
               "`%s` takes %lld values; choose some with the option `at`", column->name,
               (long long)axis->count);
    return ZIC_OK;
}

static zic_status add_listed(zi_mean_grid *self, const zic_means *means,
                             const zi_grid_source *source, const char *names, zic_error **error)
{
    const zi_column **columns;
    int64_t count;
    ZI_CHECK(zi_find_columns(source->design, names, source->pool, &columns, &count, error));
    for (int64_t c = 0; c < count; c++)
        ZI_CHECK(add_axis(self, means, source, columns[c], error));
    return ZIC_OK;
}

zic_status zi_mean_grid_init(zi_mean_grid *self, const zic_means *means, zic_error **error)
{
    *self = (zi_mean_grid){{means->prediction}};
    zi_pool *pool = &self->reporter.pool;
    zi_grid_source source;
    ZI_CHECK(zi_grid_source_init(&source, means->prediction, pool, error));
    self->axes = ZI_NEW(pool, zi_axis, source.design->table->column_count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(add_listed(self, means, &source, means->within, error));
    self->within_count = self->axis_count;
    ZI_CHECK(add_listed(self, means, &source, means->by, error));
    self->by_count = self->axis_count - self->within_count;
    for (int64_t k = 0; k < means->value_count; k++) {
        const zi_column *column;
        ZI_CHECK(zi_design_find_column(source.design, means->values[k].column, &column, error));
        if (!has_axis(self, column))
            ZI_CHECK(add_axis(self, means, &source, column, error));
    }
    zi_grid_request request = {self->axes, self->axis_count, self->within_count + self->by_count};
    return zi_reference_grid_average(&source, request, means->quantity, means->at, pool,
                                     &self->grid, error);
}

const char *zi_mean_grid_label(const zi_mean_grid *self, int64_t axis, int64_t cell)
{
    for (int64_t a = self->within_count + self->by_count - 1; a > axis; a--)
        cell /= self->axes[a].count;
    return self->axes[axis].labels[cell % self->axes[axis].count];
}

void zi_mean_grid_add_row(const zi_mean_grid *self, int64_t count, int64_t cell, zic_result *result)
{
    zi_result_add_row(result);
    for (int64_t a = 0; a < count; a++)
        zi_result_set_key(result, a, self->axes[a].column->name, zi_mean_grid_label(self, a, cell));
}

void zi_mean_grid_add_notes(const zi_mean_grid *self, zic_result *result)
{
    if (self->grid.averaged)
        zi_result_add_note(result, "Averaged with equal weights over %s.", self->grid.averaged);
    if (self->grid.held)
        zi_result_add_note(result, "At %s.", self->grid.held);
    zi_prediction_add_notes(self->reporter.prediction, ZIC_USE_AVERAGES, result);
}

zic_status zic_means_estimates(const zic_means *means, zic_result **result, zic_error **error)
{
    ZI_REQUIRE_POINTER(result);
    *result = NULL;
    ZI_REQUIRE_POINTER(means);
    zic_status status;
    zi_mean_grid self;
    zi_pool scratch = {0};
    zic_result *made = zi_result_new("Estimated marginal means", 0);
    bool any_missing = false;
    ZI_TRY(zi_mean_grid_init(&self, means, error));
    for (int64_t cell = 0; cell < self.grid.cell_count; cell++) {
        zi_average mean;
        double numbers[ZIC_ESTIMATE_LENGTH];
        zi_pool_free(&scratch);
        ZI_TRY(zi_reference_grid_mean(&self.grid, cell, &scratch, &mean, error));
        ZI_TRY(zi_average_report(&self.reporter, &mean, zi_quantity_range(means->quantity), numbers,
                                 error));
        zi_mean_grid_add_row(&self, self.within_count + self.by_count, cell, made);
        zi_result_set_estimate(made, numbers);
        any_missing |= isnan(mean.value);
    }
    zi_result_present_estimates(made, means->prediction->level);
    zi_mean_grid_add_notes(&self, made);
    if (any_missing)
        zi_result_add_note(made,
                           "A mean is missing where the fit cannot estimate a point of its grid.");
out:
    zi_pool_free(&scratch);
    zi_pool_free(&self.reporter.pool);
    return zi_result_deliver(made, status, result, error);
}
