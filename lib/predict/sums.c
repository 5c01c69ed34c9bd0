/* One pass gives the weighted sums of a quantity in any number of cells of rows. */
#include "base/memory.h"
#include "linalg/dense.h"
#include "predict/average.h"
#include "predict/estimate_block.h"
#include "predict/limits.h"
#include "predict/sum_allowance.h"
#include "predict/treatment.h"
#include "result/smooths.h"
#include "terms/unseen.h"

/* A cell's sums. Its gradient in the parameters, or its sum at each draw, follows them. */
enum {
    WEIGHT,
    ROWS,
    LEFT_OUT,
    INESTIMABLE,
    RESTING,   /* rows whose value rests on a diverging coefficient */
    UNSETTLED, /* those of them that have no finite value */
    FORECASTS,
    FAULTS,
    VALUE,
    LOWER,
    UPPER,
    TERMS
};

/* Every task has sums of its own, so tasks are fewer where they would hold more numbers than this.
 */
static const int64_t most_task_sums = 1 << 22;

struct zi_sums {
    zi_prediction_pass pass;
    zic_prediction prediction;
    zi_sum_request request;
    double at[ZI_STRIDE];
    int64_t width;
    double *sums; /* by task, then by cell */
    /* If effects are kept or unseen: each row's weighted slopes, and the rows in order of cell. */
    double *slopes[ZI_DESIGN_PARTS];
    int64_t *cell_start, *cell_rows;
    zi_unseen *unseen;
    zi_sum_allowance *allowance;
};

/* The cells that a block's rows join. */
typedef struct {
    int count;
    int32_t list[ZI_BLOCK], of_row[ZI_BLOCK];
} block_cells;

static int32_t cell_of(const zi_sums *self, int64_t row)
{
    return self->request.cells ? self->request.cells[row] : 0;
}

static void find_cells(const zi_sums *self, const zi_predictors *block, block_cells *cells)
{
    for (int i = 0; i < block->count; i++) {
        int32_t cell = cells->of_row[i] = cell_of(self, block->first + i);
        int k = cells->count - 1;
        while (k >= 0 && cells->list[k] != cell)
            k--;
        if (k < 0 && cell >= 0)
            cells->list[cells->count++] = cell;
    }
}

/* Counts the rows, and leaves in `weight` what multiplies each one's quantity. */
static void weigh_rows(const zi_sums *self, const zi_predictors *block, const block_cells *cells,
                       double *task_sums, double *weight)
{
    zi_predictors_weights(block, weight, NULL);
    for (int i = 0; i < block->count; i++) {
        int64_t row = block->first + i;
        double stated = zi_vector_at(self->pass.design->weights, row, 1);
        double scale = self->request.scale ? self->request.scale[row] : 1;
        weight[i] = cells->of_row[i] < 0 || isnan(scale) ? 0 : weight[i];
        if (cells->of_row[i] < 0 || stated == 0)
            continue;
        double *sums = task_sums + cells->of_row[i] * self->width;
        sums[WEIGHT] += weight[i];
        sums[ROWS] += weight[i] > 0;
        sums[LEFT_OUT] += weight[i] == 0 && scale != 0;
        sums[INESTIMABLE] += block->incomplete[i] == ZI_ROW_INESTIMABLE && scale != 0;
        sums[FORECASTS] += weight[i] > 0 && block->forecast[i];
        sums[FAULTS] += !(weight[i] >= 0 && weight[i] < INFINITY);
        weight[i] *= weight[i] > 0 ? scale : 0;
    }
}

static void add_values(const zi_sums *self, const block_cells *cells, int rows,
                       const double *weight, const double *values, double *sums)
{
    if (self->request.cells == NULL) {
        double sum = 0;
        for (int i = 0; i < rows; i++)
            sum += weight[i] != 0 ? weight[i] * values[i] : 0;
        *sums += sum;
        return;
    }
    for (int i = 0; i < rows; i++)
        if (weight[i] != 0)
            sums[cells->of_row[i] * self->width] += weight[i] * values[i];
}

static void add_limits(const zi_sums *self, zi_predictors *block, const zi_triangle *factor,
                       const block_cells *cells, const double *weight, double *task_sums)
{
    zi_limit_block limits;
    zi_find_limits(block, factor, (zi_quantity_request){self->request.quantity, self->at},
                   &block->function[ZI_AT_RESULT], &limits);
    for (int i = 0; i < block->count; i++) {
        if (weight[i] == 0 || !limits.rests[i])
            continue;
        double *sums = task_sums + cells->of_row[i] * self->width;
        sums[RESTING]++;
        sums[UNSETTLED] += !isfinite(limits.value[i]);
        sums[LOWER] += weight[i] * (weight[i] > 0 ? limits.lower[i] : limits.upper[i]);
        sums[UPPER] += weight[i] * (weight[i] > 0 ? limits.upper[i] : limits.lower[i]);
    }
}

static void add_gradients(const zi_sums *self, const zi_predictors *block, const block_cells *cells,
                          const double *weight, double *task_sums)
{
    double masked[ZI_STRIDE] = {0};
    for (int k = 0; k < cells->count; k++) {
        for (int i = 0; i < block->count; i++)
            masked[i] = cells->of_row[i] == cells->list[k] ? weight[i] : 0;
        zi_predictors_project(block, &block->function[ZI_AT_RESULT], masked,
                              task_sums + cells->list[k] * self->width + TERMS);
    }
}

/* A row's slopes in its unseen effects are taken at the estimates. They are then scaled to its mean
 * over the draws, and to those effects' mean variance. */
static void add_draws(const zi_sums *self, zi_predictors *block, const block_cells *cells,
                      const double *weight, double *task_sums)
{
    int64_t draws = block->pass->draw_count;
    zi_quantity_request request = {self->request.quantity, self->at};
    zi_value_and_gradient *result = &block->function[ZI_AT_RESULT];
    bool scaled = self->slopes[0] && block->has_unseen;
    double at_estimates[ZI_STRIDE], mean[ZI_STRIDE] = {0},
                                    variance[ZI_DESIGN_PARTS][ZI_STRIDE] = {0};
    if (scaled)
        zi_copy(at_estimates, result->value, block->count);
    for (int64_t d = 0; d < draws; d++) {
        const zi_triangle *factor = zi_predictors_set_draw(block, d);
        zi_quantity_evaluate(block, NULL, factor, request, false, result);
        add_values(self, cells, block->count, weight, result->value, task_sums + TERMS + d);
        zi_axpy(block->count, 1 / (double)draws, result->value, mean);
        for (int a = 0; scaled && a < ZI_DESIGN_PARTS; a++)
            for (int pair = ZI_PAIR(a, 0); pair <= ZI_PAIR(a, a); pair++)
                for (int i = 0; i < block->count; i++)
                    variance[a][i] += factor->at[pair][i] * factor->at[pair][i] / (double)draws;
    }
    for (int a = 0; scaled && a < ZI_DESIGN_PARTS; a++)
        for (int i = 0; i < block->count; i++) {
            double growth = zi_quantity_is_moment(request.quantity) ? mean[i] / at_estimates[i] : 1;
            double scale = growth * sqrt(variance[a][i] / block->unseen.at[ZI_PAIR(a, a)][i]);
            if (isfinite(scale) && !block->forecast[i])
                self->slopes[a][block->first + i] *= scale;
        }
}

static void add_block(void *context, zi_predictors *block, int64_t task)
{
    const zi_sums *self = context;
    const zi_prediction_pass *pass = block->pass;
    double weight[ZI_STRIDE], *sums = self->sums + task * self->request.cell_count * self->width;
    zi_quantity_request request = {self->request.quantity, self->at};
    zi_value_and_gradient *result = &block->function[ZI_AT_RESULT];
    zi_predictors_hold_trends(block, zi_quantity_is_moment(request.quantity));
    const zi_triangle *factor = block->has_unseen ? &block->factor : NULL;
    block_cells cells = {0};
    find_cells(self, block, &cells);
    weigh_rows(self, block, &cells, sums, weight);
    if (pass->draw_count == 0 || self->slopes[0])
        zi_quantity_evaluate(block, NULL, factor, request, true, result);
    for (int part = 0; self->slopes[0] && part < ZI_DESIGN_PARTS; part++)
        for (int i = 0; i < block->count; i++)
            self->slopes[part][block->first + i] =
                weight[i] != 0 ? weight[i] * result->slope[part][i] : 0;
    if (pass->draw_count == 0) {
        add_values(self, &cells, block->count, weight, result->value, sums + VALUE);
        add_gradients(self, block, &cells, weight, sums);
        if (zi_fit_has_limits(pass->fit))
            add_limits(self, block, factor, &cells, weight, sums);
    }
    if (pass->draw_count > 0)
        add_draws(self, block, &cells, weight, sums);
}

/* The map whose effects add to a sum's uncertainty, beyond what the draws hold; NULL for none. */
static const zi_map *uncertain_map(const zi_prediction_pass *pass)
{
    const zi_map *map = pass->spread ? zi_row_effects_map(pass->spread) : NULL;
    return map && (map->unseen_count > 0 || (map->column_count > 0 && pass->draw_count == 0))
               ? map
               : NULL;
}

static void sort_rows(zi_sums *self)
{
    zi_pool *pool = &self->pass.pool;
    int64_t rows = self->pass.design->rows, cells = self->request.cell_count;
    /* Each cell's cursor is one place on, so that it ends as the next cell's start. */
    int64_t *start = self->cell_start = ZI_NEW(pool, int64_t, cells + 2);
    self->cell_rows = ZI_NEW_RAW(pool, int64_t, rows);
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        self->slopes[part] = ZI_NEW_RAW(pool, double, rows);
    if (pool->failed)
        return;
    for (int64_t row = 0; row < rows; row++)
        if (cell_of(self, row) >= 0)
            start[cell_of(self, row) + 2]++;
    for (int64_t cell = 0; cell < cells; cell++)
        start[cell + 2] += start[cell + 1];
    for (int64_t row = 0; row < rows; row++)
        if (cell_of(self, row) >= 0)
            self->cell_rows[start[cell_of(self, row) + 1]++] = row;
}

static void release_pass(void *pass)
{
    zi_prediction_pass_free(pass);
}

zic_status zi_sums_new(const zic_prediction *prediction, const zic_design *design,
                       zi_sum_request request, zi_pool *pool, zi_sums **sums, zic_error **error)
{
    ZI_CHECK(zi_quantity_check(&prediction->kernel, request.quantity, request.at, error));
    ZI_REQUIRE(request.quantity != ZIC_QUANTITY_QUANTILE,
               "a quantile cannot be averaged or summed over rows");
    zi_sums *self = *sums = ZI_NEW(pool, zi_sums, 1);
    if (self == NULL)
        return ZI_OUT_OF_MEMORY(error);
    zi_pool_defer(pool, release_pass, &self->pass);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    self->request = request;
    self->request.cell_count = request.cells ? request.cell_count : 1;
    zi_fill(self->at, request.at, ZI_STRIDE);
    zi_prediction_pass *pass = &self->pass;
    /* Smooths alone are fitted with the intercept at a joint mode, whose total needs no correction.
     */
    bool conditional_mean =
        (request.use == ZIC_USE_TOTALS && !zi_fit_has_only_smooths(prediction->fit)) ||
        zi_fit_is_gaussian(prediction->fit);
    unsigned options = ZI_PREDICT_SUMS | (conditional_mean ? ZI_PREDICT_CONDITIONAL_MEAN : 0);
    zi_needs needs = {request.use, zi_quantity_parts(&prediction->kernel, request.quantity)};
    ZI_CHECK(zi_prediction_move(prediction, design, &self->prediction, error));
    ZI_CHECK(zi_prediction_pass_init(pass, &self->prediction, needs, options, error));
    self->width = TERMS + (pass->draw_count ? pass->draw_count : zi_gradient_length(pass->fit));
    int64_t width = self->width * self->request.cell_count;
    ZI_CHECK(zi_require_memory((double)width, "a sum with its error for each of so many cells",
                               "ask for fewer cells at a time", error));
    pass->tasks = zi_min(pass->tasks, 1 + most_task_sums / zi_max(width, 1));
    self->sums = zi_prediction_pass_new_sums(pass, width);
    if (uncertain_map(pass)) {
        sort_rows(self);
        ZI_CHECK(zi_unseen_new(&pass->pool, uncertain_map(pass), &self->unseen, error));
        ZI_CHECK(zi_sum_allowance_new(pass, uncertain_map(pass), &self->allowance, error));
    }
    ZI_CHECK(zi_prediction_pass_run(pass, "Averaging", add_block, self, error));
    zi_prediction_pass_add_sums(pass, width, self->sums);
    for (int64_t cell = 0; cell < self->request.cell_count; cell++)
        if (self->sums[cell * self->width + FAULTS] > 0)
            return ZI_FAIL(error, ZIC_ERROR_DATA, "a weight is negative or infinite");
    return ZIC_OK;
}

/* gradient += Z' slopes, over a cell's rows. */
static void add_effect_gradient(const zi_sums *self, int64_t cell, const zi_map *map,
                                double divisor, double *gradient)
{
    for (const zi_z_column *column = map->columns; column < map->columns + map->column_count;
         column++)
        for (int64_t k = self->cell_start[cell]; k < self->cell_start[cell + 1]; k++) {
            int64_t row = self->cell_rows[k];
            double slope = self->slopes[column->predictor][row];
            if (slope != 0 && column->index[row] >= 0)
                gradient[column->index[row]] += slope * zi_z_column_value(column, row) / divisor;
        }
}

static void set_unseen_gradient(const zi_sums *self, int64_t cell, double divisor,
                                zi_average *average)
{
    const int64_t *start = self->cell_start + cell;
    zi_unseen_gradient(self->unseen, self->cell_rows + start[0], start[1] - start[0], self->slopes,
                       average->unseen, average->drift_count > 0 ? average->drift : NULL);
    if (self->request.along_trends)
        average->drift_count = 0;
    average->allowance = zi_sum_allowance_find(self->allowance, self->cell_rows + start[0],
                                               start[1] - start[0], self->slopes, average->unseen,
                                               average->drift_count > 0 ? average->drift : NULL);
    for (int64_t k = 0; k < average->unseen_count; k++)
        average->unseen[k] /= divisor;
    for (int64_t k = 0; k < average->drift_count; k++)
        average->drift[k] /= divisor;
}

zic_status zi_sums_get(const zi_sums *self, int64_t cell, zi_pool *pool, zi_average *average,
                       zic_error **error)
{
    const zi_prediction_pass *pass = &self->pass;
    const zi_map *map = uncertain_map(pass);
    const double *sums = self->sums + cell * self->width;
    double divisor = self->request.use == ZIC_USE_AVERAGES ? sums[WEIGHT] : 1;
    int64_t own = self->width - TERMS;
    bool kept = pass->draw_count == 0 &&
                zi_any_term_is(pass->prediction, self->request.use, ZIC_GROUPS_KNOWN);
    *average = (zi_average){.value = sums[VALUE] / divisor,
                            .rows = sums[ROWS],
                            .left_out = sums[LEFT_OUT],
                            .inestimable = sums[INESTIMABLE],
                            .count = own + (kept ? pass->fit->latent->terms.size : 0),
                            .unseen_count = map ? map->unseen_size : 0,
                            .forecast = sums[FORECASTS] > 0,
                            .at_limit = sums[RESTING] > 0 && sums[RESTING] == sums[ROWS],
                            .lower = sums[LOWER] / divisor,
                            .upper = sums[UPPER] / divisor};
    average->terms = ZI_NEW(pool, double, average->count);
    average->unbounded = zi_quantity_is_moment(self->request.quantity);
    bool drift_apart = average->unbounded || self->request.along_trends;
    average->drift_count = drift_apart && pass->drifts ? average->unseen_count : 0;
    average->unseen = ZI_NEW(pool, double, average->unseen_count);
    average->drift = ZI_NEW(pool, double, average->drift_count);
    double *work = ZI_NEW_RAW(pool, double, pass->draw_count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_axpy(own, 1 / divisor, sums + TERMS, average->terms);
    for (int64_t d = 0; d < pass->draw_count; d++)
        average->value += average->terms[d] / (double)pass->draw_count;
    if (average->unbounded && pass->draw_count > 0)
        average->value = zi_posterior_centre(average->terms, own, average->forecast, work);
    if (map && kept)
        add_effect_gradient(self, cell, map, divisor, average->terms + own);
    if (map && sums[ROWS] > 0)
        set_unseen_gradient(self, cell, divisor, average);
    if (sums[ROWS] == 0 || sums[INESTIMABLE] > 0 || sums[UNSETTLED] > 0)
        average->value = NAN;
    return ZIC_OK;
}
