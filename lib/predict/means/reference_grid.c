#include "predict/means/reference_grid.h"

#include "data/date.h"
#include "data/formula/memory.h"
#include "data/levels.h"
#include "data/number.h"
#include "data/recipe.h"
#include "predict/quantity.h"

#include <float.h>
#include <math.h>

/* Bounds the memory of a grid to some hundreds of megabytes. */
static const double most_grid_rows = 5e6;

zic_status zi_grid_source_init(zi_grid_source *source, const zic_prediction *prediction,
                               zi_pool *pool, zic_error **error)
{
    if (prediction->design->frame == NULL)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "a reference grid needs a design from a formula");
    *source = (zi_grid_source){pool, prediction, {ZIC_USE_AVERAGES, ZI_EVERY_PART}};
    ZI_CHECK(zi_design_for_needs(prediction, source->needs, pool, &source->design, error));
    const zic_design *design = source->design;
    ZI_CHECK(
        zi_design_covariates(design, pool, &source->covariates, &source->covariate_count, error));
    source->inputs = zi_design_inputs(design, pool);
    source->weights = ZI_NEW_RAW(pool, double, design->rows);
    uint8_t *incomplete = ZI_NEW_RAW(pool, uint8_t, design->rows);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_design_find_incomplete(design, 0, design->rows, incomplete);
    /* Rows without a response were not fitted, and count only if there are no others. */
    for (int observed = 1; observed >= 0; observed--) {
        double total = 0;
        for (int64_t row = 0; row < design->rows; row++)
            total += source->weights[row] = incomplete[row] ? 0
                                            : observed      ? zi_observed_weight(design, row)
                                                            : zi_vector_at(design->weights, row, 1);
        if (total > 0)
            return ZIC_OK;
    }
    return ZI_FAIL(error, ZIC_ERROR_DATA, "there is no complete row to take a reference grid from");
}

/* How the formula uses a column, as bits of zi_input_role. */
static unsigned roles_of(const zi_grid_source *source, const zi_column *column, zi_needs needs)
{
    unsigned roles = 0;
    for (int64_t k = 0; k < source->inputs.count; k++) {
        const zi_input *input = &source->inputs.list[k];
        if (input->column == column && zi_input_is_needed(source->prediction, needs, input))
            roles |= 1U << input->role;
    }
    return roles;
}

static bool is_trials(const zi_grid_source *source, const zi_column *column)
{
    const char *trials = source->design->recipe->trials;
    return trials && strcmp(trials, column->name) == 0;
}

zic_status zi_grid_check_column(const zi_grid_source *source, const zi_column *column,
                                zic_error **error)
{
    if (is_trials(source, column) ||
        roles_of(source, column, (zi_needs){ZIC_USE_AVERAGES, ZI_EVERY_PART}))
        return ZIC_OK;
    for (int64_t k = 0; k < source->inputs.count; k++)
        if (source->inputs.list[k].column == column)
            return ZI_FAIL(
                error, ZIC_ERROR_ARGUMENT,
                "`%s` enters only `%s`, which is not kept as fitted, so every mean would "
                "be the same",
                column->name, source->inputs.list[k].term);
    return ZI_FAIL(error, ZIC_ERROR_FORMULA, "the model does not use `%s`", column->name);
}

/* NULL unless the column is a fixed factor. */
static const zi_covariate *fixed_factor(const zi_grid_source *source, const zi_column *column)
{
    for (int64_t k = 0; k < source->covariate_count; k++)
        if (strcmp(source->covariates[k].name, column->name) == 0)
            return source->covariates[k].values ? NULL : &source->covariates[k];
    return NULL;
}

static bool holds_amounts(const zi_grid_source *source, const zi_column *column)
{
    unsigned levels = 1U << ZI_INPUT_GROUP | 1U << ZI_INPUT_ABSORBED;
    return column->numbers && !fixed_factor(source, column) &&
           (roles_of(source, column, (zi_needs){ZIC_USE_AVERAGES, ZI_EVERY_PART}) & ~levels ||
            is_trials(source, column));
}

zic_status zi_axis_of_levels(const zi_grid_source *source, const zi_column *column, zi_axis *axis,
                             zic_error **error)
{
    const zi_covariate *factor = fixed_factor(source, column);
    if (factor) {
        *axis = (zi_axis){column, factor->level_count, factor->labels};
        return ZIC_OK;
    }
    zi_levels levels;
    ZI_CHECK(zi_levels_of_column(source->pool, column, source->design->rows, &levels, error));
    bool *used = ZI_NEW(source->pool, bool, levels.count);
    const char **labels = ZI_NEW(source->pool, const char *, levels.count);
    double *numbers = ZI_NEW(source->pool, double, levels.count);
    ZI_CHECK(ZI_POOL_STATUS(source->pool, error));
    for (int64_t row = 0; row < source->design->rows; row++)
        if (source->weights[row] > 0 && levels.codes[row] >= 0)
            used[levels.codes[row]] = true;
    bool amounts = levels.numbers && holds_amounts(source, column);
    *axis = (zi_axis){column, 0, labels, amounts ? numbers : NULL};
    for (int64_t k = 0; k < levels.count; k++)
        if (used[k]) {
            numbers[axis->count] = amounts ? levels.numbers[k] : 0;
            labels[axis->count++] = levels.labels[k];
        }
    return ZIC_OK;
}

zi_axis zi_axis_of_numbers(const zi_column *column, const double *numbers, int64_t count,
                           zi_pool *pool)
{
    const char **labels = ZI_NEW(pool, const char *, count);
    for (int64_t k = 0; labels && k < count; k++)
        labels[k] = zi_column_label(pool, column, numbers[k]);
    return (zi_axis){column, count, labels, numbers};
}

static bool parse_amount(const zi_column *column, const char *text, double *number)
{
    double seconds[ZI_DATE_ORDERS];
    if (column->time_unit == 0)
        return (zi_number_parse(text, '.', number) || zi_logical_parse(text, number)) &&
               isfinite(*number);
    *number = zi_date_parse(text, seconds) ? seconds[ZIC_DATES_DETECT] / column->time_unit : NAN;
    return !isnan(*number);
}

zic_status zi_axis_of_texts(const zi_grid_source *source, const zi_column *column,
                            const char *const *texts, int64_t count, zi_axis *axis,
                            zic_error **error)
{
    double *numbers = holds_amounts(source, column) ? ZI_NEW(source->pool, double, count) : NULL;
    const zi_covariate *factor = fixed_factor(source, column);
    int32_t *found = ZI_NEW(source->pool, int32_t, count);
    ZI_CHECK(ZI_POOL_STATUS(source->pool, error));
    *axis = (zi_axis){column, count, texts, numbers};
    if (factor)
        ZI_CHECK(zi_levels_match(&(zi_levels){column->name, factor->level_count, factor->labels},
                                 &(zi_levels){column->name, count, texts}, found, error));
    for (int64_t k = 0; k < count; k++) {
        if (found[k] < 0)
            return ZI_FAIL(error, ZIC_ERROR_DATA, "\"%s\" is no level of `%s` that was fitted",
                           texts[k], column->name);
        if (numbers && !parse_amount(column, texts[k], &numbers[k]))
            return ZI_FAIL(error, ZIC_ERROR_DATA, "`%s` takes %s, not \"%s\"", column->name,
                           column->time_unit ? "dates such as 2020-02-18" : "numbers", texts[k]);
    }
    return ZIC_OK;
}

typedef struct {
    const zi_grid_source *source;
    zi_pool *pool;
    /* The stated axes, then those of the other columns. */
    zi_axis *axes;
    int64_t axis_count, by_count;
    /* Columns that take their values together from the data's rows: places, times and groups. */
    zi_strata sites;
    int64_t exemplar; /* a complete row, for the columns that do not matter */
    int64_t cells, points;
    double all_points; /* of a cell, before any sampling */
    zi_text averaged, held;
} builder;

static double weighted_mean(const zi_grid_source *source, zi_vector values)
{
    double total = 0, mean = 0;
    for (int64_t row = 0; row < source->design->rows; row++)
        if (source->weights[row] > 0) {
            total += source->weights[row];
            mean += (zi_vector_at(values, row, 0) - mean) * source->weights[row] / total;
        }
    return mean;
}

static bool is_binary(const zi_grid_source *source, const double *values)
{
    double seen[2];
    int count = 0;
    for (int64_t row = 0; row < source->design->rows; row++) {
        if (source->weights[row] == 0 || (count > 0 && values[row] == seen[0]) ||
            (count > 1 && values[row] == seen[1]))
            continue;
        if (count == 2)
            return false;
        seen[count++] = values[row];
    }
    return count == 2;
}

static void note_held(builder *self, const zi_column *column, const char *label, double number)
{
    zi_text_add(&self->held, "%s%s = ", self->held.length ? ", " : "", column->name);
    if (label)
        zi_text_add(&self->held, "%s", label);
    else
        zi_text_add(&self->held, "%.4g", number);
}

static void note_averaged(builder *self, const zi_column *column)
{
    zi_text_add(&self->averaged, "%s%s", self->averaged.length ? ", " : "", column->name);
}

/* Gives an axis to a column for which none was stated, or lists it among the sites. */
static zic_status place_column(builder *self, const zi_column *column, zic_error **error)
{
    const zi_grid_source *source = self->source;
    unsigned roles = roles_of(source, column, source->needs);
    unsigned of_site = 1U << ZI_INPUT_SITE | 1U << ZI_INPUT_TIME | 1U << ZI_INPUT_GROUP;
    if (roles == 0)
        return ZIC_OK;
    if (roles & of_site && !fixed_factor(source, column)) {
        self->sites.columns[self->sites.column_count++] = column;
        note_averaged(self, column);
        return ZIC_OK;
    }
    zi_axis *axis = &self->axes[self->axis_count++];
    if (!holds_amounts(source, column) ||
        (roles & 1U << ZI_INPUT_FIXED && is_binary(source, column->numbers))) {
        note_averaged(self, column);
        return zi_axis_of_levels(source, column, axis, error);
    }
    double mean = weighted_mean(source, (zi_vector){column->numbers, 1});
    /* The mean of a centred column is rounding. */
    if (fabs(mean) < FLT_EPSILON * FLT_EPSILON * fabs(column->numbers[0]))
        mean = 0;
    mean = column->time_unit ? rint(mean) : mean;
    const double *held = zi_pool_copy(self->pool, &mean, 1, sizeof mean);
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    *axis = zi_axis_of_numbers(column, held, 1, self->pool);
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    note_held(self, column, column->time_unit && axis->labels ? axis->labels[0] : NULL, mean);
    return ZIC_OK;
}

static const zi_axis *axis_of(const builder *self, const zi_column *column)
{
    for (int64_t a = 0; a < self->axis_count; a++)
        if (self->axes[a].column == column)
            return &self->axes[a];
    return NULL;
}

static bool is_site(const builder *self, const zi_column *column)
{
    for (int64_t c = 0; c < self->sites.column_count; c++)
        if (self->sites.columns[c] == column)
            return true;
    return false;
}

/* Lists the sites that have a complete row, each by one such row. */
static zic_status find_sites(builder *self, zic_error **error)
{
    const zi_grid_source *source = self->source;
    zi_strata *sites = &self->sites;
    ZI_CHECK(zi_strata_find(sites, source->design->rows, self->pool, error));
    for (int64_t s = 0; s < sites->count; s++)
        sites->first_row[s] = -1;
    for (int64_t row = source->design->rows - 1; row >= 0; row--)
        if (source->weights[row] > 0)
            sites->first_row[sites->of_row ? zi_max(sites->of_row[row], 0) : 0] = self->exemplar =
                row;
    int64_t kept = 0;
    for (int64_t s = 0; s < sites->count; s++)
        if (sites->first_row[s] >= 0)
            sites->first_row[kept++] = sites->first_row[s];
    sites->count = kept;
    return ZIC_OK;
}

static zic_status plan(builder *self, zi_grid_request request, zic_error **error)
{
    const zic_table *table = self->source->design->table;
    self->axes = ZI_NEW(self->pool, zi_axis, table->column_count);
    self->sites.columns = ZI_NEW(self->pool, const zi_column *, table->column_count);
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    for (const zi_axis *axis = request.axes; axis < request.axes + request.axis_count; axis++) {
        if (self->axis_count >= request.by_count && axis->count > 1)
            note_averaged(self, axis->column);
        else if (self->axis_count >= request.by_count)
            note_held(self, axis->column, axis->labels[0], NAN);
        self->axes[self->axis_count++] = *axis;
    }
    for (int64_t k = 0; k < self->source->inputs.count; k++) {
        const zi_column *column = self->source->inputs.list[k].column;
        if (column && !axis_of(self, column) && !is_site(self, column))
            ZI_CHECK(place_column(self, column, error));
    }
    ZI_CHECK(find_sites(self, error));
    double cells = 1;
    self->all_points = (double)self->sites.count;
    for (int64_t a = 0; a < self->axis_count; a++)
        *(a < request.by_count ? &cells : &self->all_points) *= (double)self->axes[a].count;
    double points = request.most_points > 0 ? fmin(self->all_points, (double)request.most_points)
                                            : self->all_points;
    if (cells * points > most_grid_rows)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "the reference grid would have %.3g rows, as it crosses %s; give some of "
                       "those columns a value, or set a latent term to 0",
                       cells * points, self->averaged.data ? self->averaged.data : "its columns");
    self->cells = (int64_t)cells;
    self->points = (int64_t)points;
    return ZIC_OK;
}

/* Where point k of a cell lies along a dimension of `count` values, whose faster dimensions have
 * `stride` points in all. A sample is a Latin hypercube. */
static int64_t place_in(const builder *self, int64_t k, int64_t dimension, double stride,
                        int64_t count)
{
    if ((double)self->points == self->all_points)
        return k / (int64_t)stride % zi_max(count, 1);
    zi_random random;
    zi_random_init(&random, (uint64_t)dimension, 0);
    /* Any step is prime to the sample's size, so it visits every share of the dimension once. */
    int64_t step = 1 + zi_random_index(&random, self->points - 1);
    return k * step % self->points * count / self->points;
}

/* Levels that spell numbers are numbers too, as factor(year) needs. */
static zi_column column_of_axis(const zi_axis *axis, const int32_t *codes, int64_t rows,
                                zi_pool *pool)
{
    zi_column column = {axis->column->name,
                        .time_unit = axis->numbers ? axis->column->time_unit : 0};
    double *values = ZI_NEW(pool, double, axis->count);
    bool numeric = values != NULL;
    for (int64_t k = 0; numeric && k < axis->count; k++)
        if (axis->numbers)
            values[k] = axis->numbers[k];
        else
            numeric = axis->column->numbers && (zi_number_parse(axis->labels[k], '.', &values[k]) ||
                                                zi_logical_parse(axis->labels[k], &values[k]));
    double *numbers = numeric ? ZI_NEW_RAW(pool, double, rows) : NULL;
    for (int64_t i = 0; numbers && i < rows; i++)
        numbers[i] = values[codes[i]];
    column.numbers = numbers;
    if (axis->numbers == NULL || axis->column->levels.codes)
        column.levels = (zi_levels){.count = axis->count,
                                    .labels = axis->labels,
                                    .numbers = numeric ? values : NULL,
                                    .codes = codes};
    return column;
}

static zic_status add_axes(const builder *self, zic_table *table, double *stride, zic_error **error)
{
    int64_t rows = table->rows, cell_stride = 1;
    for (int64_t a = self->axis_count - 1; a >= 0; a--) {
        const zi_axis *axis = &self->axes[a];
        int32_t *codes = ZI_NEW_RAW(self->pool, int32_t, rows);
        ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
        for (int64_t i = 0; i < rows; i++)
            codes[i] = (int32_t)(a < self->by_count ? i / self->points / cell_stride % axis->count
                                 : i < self->points ? place_in(self, i, a, *stride, axis->count)
                                                    : codes[i - self->points]);
        cell_stride *= a < self->by_count ? axis->count : 1;
        *stride *= a < self->by_count ? 1 : (double)axis->count;
        zi_column column = column_of_axis(axis, codes, rows, self->pool);
        ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
        ZI_CHECK(zi_table_append_scanned(table, column, error));
    }
    return ZIC_OK;
}

static zic_status fill_table(const builder *self, zic_table *table, zic_error **error)
{
    double stride = 1;
    ZI_CHECK(add_axes(self, table, &stride, error));
    int64_t *of_site = ZI_NEW_RAW(self->pool, int64_t, table->rows);
    int64_t *of_exemplar = ZI_NEW_RAW(self->pool, int64_t, table->rows);
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    for (int64_t i = 0; i < table->rows; i++) {
        of_site[i] =
            i < self->points
                ? self->sites
                      .first_row[place_in(self, i, self->axis_count, stride, self->sites.count)]
                : of_site[i - self->points];
        of_exemplar[i] = self->exemplar;
    }
    for (int64_t k = 0; k < self->source->inputs.count; k++) {
        const zi_column *column = self->source->inputs.list[k].column;
        if (column == NULL || zi_table_lookup(table, column->name))
            continue;
        zi_column gathered = zi_column_gather(column, is_site(self, column) ? of_site : of_exemplar,
                                              table->rows, self->pool);
        ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
        ZI_CHECK(zi_table_append_scanned(table, gathered, error));
    }
    return ZIC_OK;
}

static zic_status build_design(builder *self, zic_design **design, zic_error **error)
{
    const zi_grid_source *source = self->source;
    zic_table *table;
    ZI_CHECK(zi_scratch_table(self->pool, self->cells * self->points, &table, error));
    ZI_CHECK(fill_table(self, table, error));
    ZI_CHECK(zi_recipe_apply(source->design->recipe, table, design, error));
    zi_pool_adopt_design(self->pool, *design);
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    (*design)->weights = (zi_vector){0};
    if (source->design->trials.data && (*design)->trials.data == NULL) {
        double trials = rint(weighted_mean(source, source->design->trials));
        (*design)->trials = (zi_vector){zi_pool_copy(self->pool, &trials, 1, sizeof trials), 0};
        note_held(self, &(zi_column){"trials"}, NULL, trials);
    }
    return ZI_POOL_STATUS(self->pool, error);
}

zic_status zi_reference_grid_average(const zi_grid_source *source, zi_grid_request request,
                                     int32_t quantity, double at, zi_pool *pool,
                                     zi_reference_grid *grid, zic_error **error)
{
    zic_status status;
    zic_design *design = NULL;
    zi_grid_source own = *source;
    own.pool = pool;
    own.needs.parts = zi_quantity_parts(&source->prediction->kernel, quantity);
    builder self = {&own, pool, .by_count = request.by_count};
    ZI_TRY(plan(&self, request, error));
    ZI_TRY(build_design(&self, &design, error));
    *grid = (zi_reference_grid){
        self.cells,
        .averaged = self.averaged.data ? zi_pool_string(pool, self.averaged.data) : NULL,
        .held = self.held.data ? zi_pool_string(pool, self.held.data) : NULL,
        .sampled = (double)self.points < self.all_points};
    int32_t *cells = ZI_NEW_RAW(pool, int32_t, design->rows);
    pool->failed |= self.averaged.failed || self.held.failed;
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    for (int64_t i = 0; i < design->rows; i++)
        cells[i] = (int32_t)(i / self.points);
    zi_sum_request sum = {ZIC_USE_AVERAGES, quantity, at, NULL, cells, self.cells};
    ZI_TRY(zi_sums_new(source->prediction, design, sum, pool, &grid->sums, error));
out:
    zi_text_free(&self.averaged);
    zi_text_free(&self.held);
    return status;
}

zic_status zi_reference_grid_mean(const zi_reference_grid *grid, int64_t cell, zi_pool *pool,
                                  zi_average *mean, zic_error **error)
{
    ZI_CHECK(zi_sums_get(grid->sums, cell, pool, mean, error));
    mean->value = mean->left_out > 0 ? NAN : mean->value;
    return ZIC_OK;
}
