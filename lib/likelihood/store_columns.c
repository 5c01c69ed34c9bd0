/* Copies a design's columns into a model's blocks, centred and scaled. */
#include "likelihood/blocked_rows.h"

#include "base/memory.h"
#include "data/survey.h"

#include <math.h>

/* From this many levels a factor is cheaper as an index than as dense columns. */
enum {
    LEAST_INDEXED_WIDTH = 24,
    LEAST_NARROW_WIDTH = 3 /* the same where rows are so many that memory is the cost */
};

/* Where a stored column comes from, and what is done to it. */
typedef struct {
    zi_column_group group;
    int64_t level;
    const char *name;
    double origin; /* its first value; moments about it do not cancel */
    double shift, scale;
} stored_column;

typedef struct {
    zi_blocked_rows *model;
    const zic_design *design;
    unsigned storing;
    zi_pool pool;
    stored_column *columns;
    double *moments; /* two sums for each task and column */
    zi_totals *totals;
    int64_t *order; /* in which the blocks are loaded */
} loader;

static bool is_indexed(const loader *self, const zi_column_group *group)
{
    bool narrow = self->storing & ZI_STORE_NARROW_INDEXES;
    return group->codes && !(self->storing & ZI_STORE_DENSE) &&
           group->width >= (narrow ? LEAST_NARROW_WIDTH : LEAST_INDEXED_WIDTH);
}

static bool same_source(const stored_column *a, const stored_column *b)
{
    return a->group.values.data == b->group.values.data && a->group.codes == b->group.codes &&
           a->level == b->level &&
           (a->group.values.data == NULL || a->group.values.stride == b->group.values.stride);
}

static int64_t add_column(loader *self, zi_column_group group, int64_t level, const char *name)
{
    self->columns[self->model->stored_columns] = (stored_column){
        group, level, name, zi_group_value(&group, level, self->model->source[0]), 0, 1};
    return self->model->stored_columns++;
}

static int64_t add_vector(loader *self, zi_vector vector, const char *name)
{
    return vector.data ? add_column(self, (zi_column_group){.values = vector}, 0, name) : -1;
}

/* Stores a part's dense columns, unless they begin the count part's. */
static void plan_dense(loader *self, int predictor, bool share)
{
    zi_blocked_rows *model = self->model;
    const zi_design_part *source = zi_predictor_part(self->design, predictor);
    zi_standardised_part *part = &model->basis.parts[predictor];
    int64_t first = model->stored_columns, column = 0;
    for (const zi_column_group *group = source->groups;
         group < source->groups + source->group_count; column += group++->width)
        for (int64_t level = 0; !is_indexed(self, group) && level < group->width; level++) {
            add_column(self, *group, level, source->names[column + level]);
            part->column[part->dense++] = column + level;
        }
    int64_t count_columns = model->parts[ZI_COUNT].columns;
    share = share && predictor != ZI_COUNT && part->dense <= model->basis.parts[ZI_COUNT].dense;
    for (int64_t j = 0; share && j < part->dense; j++)
        share = same_source(&self->columns[first + j], &self->columns[count_columns + j]);
    model->parts[predictor].columns = share ? count_columns : first;
    if (share)
        model->stored_columns = first;
}

static zic_status plan_part(loader *self, int predictor, bool share, zic_error **error)
{
    zi_blocked_rows *model = self->model;
    const zi_design_part *source = zi_predictor_part(self->design, predictor);
    zi_standardised_part *part = &model->basis.parts[predictor];
    zi_stored_part *stored = &model->parts[predictor];
    part->first = model->basis.size;
    stored->offset = -1;
    if (!model->kernel.uses[predictor])
        return ZIC_OK;
    part->width = source->width;
    model->basis.size += part->width;
    part->column = ZI_NEW(&model->pool, int64_t, part->width);
    part->scale = ZI_NEW(&model->pool, double, part->width);
    stored->indexed = ZI_NEW(&model->pool, zi_indexed, source->group_count);
    ZI_CHECK(ZI_POOL_STATUS(&model->pool, error));
    plan_dense(self, predictor, share);
    part->transform = ZI_NEW(&model->pool, double, part->dense * part->dense);
    int64_t coordinate = part->dense, column = 0;
    for (const zi_column_group *group = source->groups;
         group < source->groups + source->group_count; column += group++->width) {
        if (!is_indexed(self, group))
            continue;
        stored->indexed[stored->indexed_count++] =
            (zi_indexed){coordinate, group->width,
                         ZI_NEW_RAW(&model->pool, int32_t, model->block_count * ZI_BLOCK),
                         add_vector(self, group->values, source->names[column])};
        for (int64_t level = 0; level < group->width; level++)
            part->column[coordinate++] = column + level;
    }
    stored->offset = add_vector(self, source->offset, "offset");
    return ZI_POOL_STATUS(&model->pool, error);
}

static bool is_contiguous(const stored_column *column)
{
    return column->group.values.data && column->group.values.stride == 1 && !column->group.codes;
}

/* A block's share of a column is too short for the processor to find the stream by itself, so the
 * same rows of `next` are fetched meanwhile, and so is a later column of the block. */
static void gather_ahead(const double *x, const double *next, const int64_t *source, int rows,
                         double *target)
{
    for (int i = 0; i < rows; i += ZI_MAX_LANES) {
        __builtin_prefetch(next + source[i]);
        __builtin_prefetch(next + source[i + ZI_MAX_LANES / 2]);
        __builtin_prefetch(target + 2 * (int64_t)ZI_STRIDE + i, 1);
#pragma GCC unroll 8
        for (int k = i; k < i + ZI_MAX_LANES; k++)
            target[k] = x[source[k]];
    }
}

static void gather(const stored_column *column, const stored_column *next, const int64_t *source,
                   int rows, double *target)
{
    const zi_column_group group = column->group;
    if (is_contiguous(column)) {
        gather_ahead(group.values.data, (is_contiguous(next) ? next : column)->group.values.data,
                     source, rows, target);
    } else if (group.codes) {
        for (int i = 0; i < rows; i++)
            target[i] = group.codes[source[i]] == column->level;
        for (int i = 0; group.values.data && i < rows; i++)
            target[i] = target[i] != 0 ? group.values.data[source[i] * group.values.stride] : 0;
    } else if (group.values.data) {
#pragma GCC unroll 8
        for (int i = 0; i < rows; i++)
            target[i] = group.values.data[source[i] * group.values.stride];
    } else {
        zi_fill(target, 1, rows);
    }
}

static void gather_codes(const loader *self, int predictor, int64_t b)
{
    const zi_design_part *source = zi_predictor_part(self->design, predictor);
    const zi_indexed *indexed = self->model->parts[predictor].indexed;
    for (const zi_column_group *group = source->groups;
         group < source->groups + source->group_count; group++) {
        if (!is_indexed(self, group))
            continue;
        for (int64_t slot = b * ZI_BLOCK; slot < (b + 1) * ZI_BLOCK; slot++)
            indexed->codes[slot] = group->codes[self->model->source[slot]];
        indexed++;
    }
}

static void describe_block(const loader *self, int64_t b, zi_totals *totals)
{
    const zi_blocked_rows *model = self->model;
    zi_block *block = &model->blocks[b];
    const double *y = zi_blocked_rows_column(model, b, ZI_STORED_Y),
                 *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
    double sums[2];
    model->ops->moments(zi_padded(block->count), y, weight, 0, sums);
    totals->y += sums[0];
    totals->y_squared += sums[1];
    block->weight = block->count;
    if (self->design->weights.data) {
        block->weight = 0;
        for (int i = 0; i < block->count; i++)
            block->weight += weight[i];
    }
    totals->weight += block->weight;
    if (block->row_class == ZI_ROWS_BELOW) {
        block->largest = (double)model->kernel.law.threshold;
        totals->below += block->weight;
        for (int i = 0; i < block->count; i++)
            totals->zeros += y[i] == 0 ? weight[i] : 0;
    } else if (block->row_class == ZI_ROWS_SMALL) {
        block->largest = (double)model->table_size - 1;
    } else {
        for (int i = 0; i < block->count; i++)
            block->largest = fmax(block->largest, y[i]);
    }
}

static int64_t last_row_of(const zi_blocked_rows *model, int64_t block)
{
    return model->source[(block + 1) * ZI_BLOCK - 1];
}

/* Merges the classes' blocks by their place in the design. Each class takes rows from all over it,
 * so loading one class after another would read it from memory once for each. */
static void order_blocks(const zi_blocked_rows *model, int64_t *order)
{
    int64_t next[ZI_ROW_CLASSES];
    memcpy(next, model->class_start, sizeof next);
    for (int64_t turn = 0; turn < model->block_count; turn++) {
        int first = 0;
        for (int c = 1; c < ZI_ROW_CLASSES; c++)
            if (next[first] == model->class_start[first + 1] ||
                (next[c] < model->class_start[c + 1] &&
                 last_row_of(model, next[c]) < last_row_of(model, next[first])))
                first = c;
        order[turn] = next[first]++;
    }
}

static void load_blocks(void *context, int64_t task, int worker)
{
    const loader *self = context;
    const zi_blocked_rows *model = self->model;
    double *moments = self->moments + 2 * task * model->stored_columns;
    ZI_FOR_TASK_BLOCKS(turn, model, task)
    {
        int64_t b = self->order[turn];
        int count = model->blocks[b].count, rows = zi_padded(count);
        double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
        for (int64_t j = 0; j < model->stored_columns; j++) {
            double *x = zi_blocked_rows_column(model, b, j), sums[2];
            gather(&self->columns[j], &self->columns[zi_min(j + 1, model->stored_columns - 1)],
                   model->source + b * ZI_BLOCK, rows, x);
            if (j == ZI_STORED_WEIGHT)
                zi_fill(weight + count, 0, rows - count);
            if (j < ZI_STORED_FIXED)
                continue;
            model->ops->moments(rows, x, weight, self->columns[j].origin, sums);
            moments[2 * j] += sums[0];
            moments[2 * j + 1] += sums[1];
        }
        for (int predictor = 0; predictor < ZI_PREDICTORS; predictor++)
            if (model->parts[predictor].indexed_count > 0)
                gather_codes(self, predictor, b);
        describe_block(self, b, &self->totals[task]);
    }
}

static zic_status explain_overflow(const loader *self, int64_t j, zic_error **error)
{
    const zi_blocked_rows *model = self->model;
    int64_t worst = model->source[0];
    const stored_column *column = &self->columns[j];
    for (int64_t slot = 0; slot < model->block_count * ZI_BLOCK; slot++) {
        int64_t row = model->source[slot];
        if (!(fabs(zi_group_value(&column->group, column->level, row)) <=
              fabs(zi_group_value(&column->group, column->level, worst))))
            worst = row;
    }
    return ZI_FAIL(
        error, ZIC_ERROR_DATA, "row %lld: `%s` is %g, but must be finite and below 1e150 in size",
        (long long)worst + 1, column->name, zi_group_value(&column->group, column->level, worst));
}

/* Leaves each column's mean and variance in the first task's moments. */
static zic_status sum_tasks(loader *self, zic_error **error)
{
    zi_blocked_rows *model = self->model;
    zi_totals *totals = &model->totals;
    double *moments = self->moments;
    for (int64_t task = 0; task < zi_blocked_rows_tasks(model); task++) {
        const zi_totals *t = &self->totals[task];
        totals->weight += t->weight;
        totals->below += t->below;
        totals->zeros += t->zeros;
        totals->y += t->y;
        totals->y_squared += t->y_squared;
        for (int64_t k = 0; task > 0 && k < 2 * model->stored_columns; k++)
            moments[k] += moments[2 * task * model->stored_columns + k];
    }
    for (int64_t j = ZI_STORED_FIXED; j < model->stored_columns; j++) {
        double gap = moments[2 * j] / totals->weight;
        if (!isfinite(moments[2 * j + 1]))
            return explain_overflow(self, j, error);
        moments[2 * j + 1] = fmax(moments[2 * j + 1] / totals->weight - gap * gap, 0);
        moments[2 * j] = self->columns[j].origin + gap;
    }
    totals->trials = model->trials < 0 ? 0 : moments[2 * model->trials] * totals->weight;
    for (int k = 0; k < ZI_DESIGN_PARTS; k++)
        totals->offset[k] =
            model->parts[k].offset < 0 ? 0 : moments[2 * model->parts[k].offset] * totals->weight;
    return ZIC_OK;
}

static void choose_scale(loader *self, int64_t j, bool centre)
{
    const double rounding = 1e-14;
    stored_column *column = &self->columns[j];
    double mean = self->moments[2 * j], sd = sqrt(self->moments[2 * j + 1]);
    /* A spread at the level of rounding is none: the column stays constant, and is found aliased.
     */
    centre = centre && sd > rounding * fabs(mean);
    double size = centre ? sd : hypot(mean, sd);
    column->shift = centre ? mean : 0;
    column->scale = size == 0 ? 1 : 1 / (sd == 0 ? mean : size);
}

static void choose_basis(loader *self, int predictor, unsigned storing)
{
    bool standardise = storing & ZI_STORE_STANDARDISED;
    const zi_stored_part *stored = &self->model->parts[predictor];
    zi_standardised_part *part = &self->model->basis.parts[predictor];
    const stored_column *columns = self->columns + stored->columns;
    const double *moments = self->moments + 2 * stored->columns;
    part->has_intercept = part->dense > 0 &&
                          zi_predictor_part(self->design, predictor)->absorbed_count == 0 &&
                          moments[1] == 0 && (standardise ? moments[0] != 0 : moments[0] == 1);
    for (int64_t j = 0; j < part->dense; j++) {
        if (standardise)
            choose_scale(self, stored->columns + j, part->has_intercept && j > 0);
        part->transform[j * part->dense] = -columns[j].shift * columns[j].scale * columns[0].scale;
        part->transform[j * part->dense + j] = columns[j].scale;
    }
    for (const zi_indexed *indexed = stored->indexed;
         indexed < stored->indexed + stored->indexed_count; indexed++) {
        if (standardise && indexed->values >= 0) {
            const stored_column *values = &self->columns[indexed->values];
            choose_scale(self, indexed->values, storing & ZI_STORE_CENTRED_SLOPES);
            if (values->shift != 0 && !zi_blocked_rows_tie_slopes(self->model, predictor, indexed,
                                                                  values->shift * values->scale))
                choose_scale(self, indexed->values, false);
        }
        zi_fill(part->scale + indexed->first,
                indexed->values < 0 ? 1 : self->columns[indexed->values].scale, indexed->width);
    }
}

static void rescale_blocks(void *context, int64_t task, int worker)
{
    const loader *self = context;
    const zi_blocked_rows *model = self->model;
    ZI_FOR_TASK_BLOCKS(b, model, task)
    {
        for (int64_t j = 0; j < model->stored_columns; j++) {
            const stored_column *column = &self->columns[j];
            double *x = zi_blocked_rows_column(model, b, j);
            if (column->shift != 0 || column->scale != 1)
                model->ops->rescale(zi_padded(model->blocks[b].count), x, column->shift,
                                    column->scale, x);
        }
        model->blocks[b].weight *= self->columns[ZI_STORED_WEIGHT].scale;
    }
}

static void normalise_sampling_weights(loader *self)
{
    zi_totals *t = &self->model->totals;
    double scale = (double)self->model->rows / t->weight;
    self->columns[ZI_STORED_WEIGHT].scale = scale;
    *t = (zi_totals){(double)self->model->rows,
                     t->below * scale,
                     t->zeros * scale,
                     t->y * scale,
                     t->y_squared * scale,
                     t->trials * scale,
                     {t->offset[0] * scale, t->offset[1] * scale, t->offset[2] * scale}};
}

zic_status zi_blocked_rows_store_columns(zi_blocked_rows *model, const zic_design *design,
                                         unsigned storing, zi_team *team, zic_error **error)
{
    zic_status status;
    loader self = {.model = model, .design = design, .storing = storing};
    int64_t most = ZI_STORED_FIXED + 1, tasks = zi_blocked_rows_tasks(model);
    for (int predictor = 0; predictor < ZI_PREDICTORS; predictor++)
        most += zi_predictor_part(design, predictor)->width + 1;
    self.columns = ZI_NEW_RAW(&self.pool, stored_column, most);
    ZI_TRY(ZI_POOL_STATUS(&self.pool, error));
    add_vector(&self, design->response, design->response_name);
    add_column(&self, (zi_column_group){.values = design->weights}, 0, "weight");
    static const double one = 1;
    zi_vector trials = design->trials.data ? design->trials : (zi_vector){&one, 0};
    model->trials = model->kernel.family->needs_trials ? add_vector(&self, trials, "trials") : -1;
    for (int predictor = 0; predictor < ZI_PREDICTORS; predictor++)
        ZI_TRY(plan_part(&self, predictor, storing & ZI_STORE_SHARED, error));

    ZI_TRY(zi_require_memory((double)model->block_count * ZI_STRIDE * (double)model->stored_columns,
                             "the copy of the design's columns",
                             "absorb factors of many levels with fe(), or fit the rows in chunks "
                             "through the C interface",
                             error));
    model->basis.aliased = ZI_NEW(&model->pool, bool, model->basis.size);
    model->basis.constant = ZI_NEW(&model->pool, double, model->basis.size);
    model->storage =
        ZI_NEW_RAW(&model->pool, double, model->block_count * model->stored_columns * ZI_STRIDE);
    self.moments = ZI_NEW(&self.pool, double, 2 * tasks * model->stored_columns);
    self.totals = ZI_NEW(&self.pool, zi_totals, tasks);
    self.order = ZI_NEW_RAW(&self.pool, int64_t, model->block_count);
    ZI_TRY(ZI_POOL_STATUS(&model->pool, error));
    ZI_TRY(ZI_POOL_STATUS(&self.pool, error));
    order_blocks(model, self.order);
    ZI_TRY(zi_team_run(team, tasks, load_blocks, &self, error));
    ZI_TRY(sum_tasks(&self, error));

    for (int predictor = 0; predictor < ZI_PREDICTORS; predictor++)
        choose_basis(&self, predictor, storing);
    ZI_TRY(ZI_POOL_STATUS(&model->pool, error));
    if (zi_design_is_sampled(design))
        normalise_sampling_weights(&self);
    model->nobs = model->totals.weight;
    ZI_TRY(zi_team_run(team, tasks, rescale_blocks, &self, error));
out:
    zi_pool_free(&self.pool);
    return status;
}
