#include "latent/group_weights.h"

#include "data/survey.h"

#include <math.h>

typedef struct {
    double members, sum, squares; /* of the members' weights */
    double scale, weight;
    int64_t slot; /* one that it holds */
} group;

/* One level's groups, by their numbers. Some numbers may have no members. */
typedef struct {
    const int32_t *of_slot;
    group *groups;
} level;

typedef struct {
    zi_blocked_rows *model;
    const zi_survey *survey;
    int64_t size; /* the bound on the groups' numbers */
    int32_t count;
    level *levels; /* from the innermost to the independent groups */
} weigher;

#define FOR_SLOTS(slot, model)                                                                     \
    for (int64_t slot = 0; (slot) < (model)->block_count * ZI_BLOCK; (slot)++)                     \
        if ((slot) % ZI_BLOCK < (model)->blocks[(slot) / ZI_BLOCK].count)

static double *weight_at(const zi_blocked_rows *model, int64_t slot)
{
    return zi_blocked_rows_column(model, slot / ZI_BLOCK, ZI_STORED_WEIGHT) + slot % ZI_BLOCK;
}

static group *group_at(const weigher *self, int32_t at, int64_t slot)
{
    return &self->levels[at].groups[self->levels[at].of_slot[slot]];
}

static void add_member(const weigher *self, int32_t at, int64_t slot, double weight)
{
    group *own = group_at(self, at, slot);
    *own =
        (group){own->members + 1, own->sum + weight, own->squares + weight * weight, .slot = slot};
}

static zic_status read_weights(const weigher *self, int32_t at, const double *stated,
                               zic_error **error)
{
    FOR_SLOTS(slot, self->model)
    {
        long long row = self->model->source[slot];
        group *own = group_at(self, at, slot);
        if (!(stated[row] > 0 && isfinite(stated[row])))
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "row %lld: the group's weight is %g, but must be finite and positive",
                           row + 1, stated[row]);
        if (own->weight > 0 && own->weight != stated[row])
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "row %lld: the group's weight is %g, but %g in another row of its %s",
                           row + 1, stated[row], own->weight,
                           at == self->count - 1
                               ? "outermost group; give the levels' weights from the outermost in"
                               : "nested group");
        own->weight = stated[row];
    }
    return ZIC_OK;
}

/* Unless it is stated, a group's weight undoes its scale. Each row then counts as much as it does
 * in a model without groups, so that their likelihoods compare. */
static zic_status weigh_level(const weigher *self, int32_t at, zic_error **error)
{
    int32_t scaling = self->survey->scaling, from_outermost = self->count - 1 - at;
    bool stated = from_outermost < self->survey->weighted_levels;
    if (stated)
        ZI_CHECK(read_weights(self, at, self->survey->group_weights[from_outermost], error));
    for (group *g = self->levels[at].groups; g < self->levels[at].groups + self->size; g++) {
        if (g->members == 0)
            continue;
        g->scale = scaling == ZIC_SCALING_EFFECTIVE ? g->sum / g->squares
                   : scaling == ZIC_SCALING_SIZE    ? g->members / g->sum
                                                    : 1;
        g->weight = stated ? g->weight : 1 / g->scale;
        if (from_outermost > 0)
            add_member(self, at + 1, g->slot, g->weight);
    }
    return ZIC_OK;
}

static zic_status weigh_levels(const weigher *self, zic_error **error)
{
    ZI_REQUIRE(self->survey->weighted_levels <= self->count,
               "%d levels of groups have weights, but the formula nests only %d; write nested "
               "groups as (1 | school / class)",
               self->survey->weighted_levels, self->count);
    FOR_SLOTS(slot, self->model) add_member(self, 0, slot, *weight_at(self->model, slot));
    for (int32_t at = 0; at < self->count; at++)
        ZI_CHECK(weigh_level(self, at, error));
    return ZIC_OK;
}

/* Multiplies or divides the rows' weights by `factors`, which are by slot. */
static void scale_rows(zi_blocked_rows *model, const double *factors, bool divide)
{
    for (int64_t b = 0; b < model->block_count; b++)
        model->blocks[b].weight = 0;
    FOR_SLOTS(slot, model)
    {
        double *weight = weight_at(model, slot);
        *weight = divide ? *weight / factors[slot] : *weight * factors[slot];
        model->blocks[slot / ZI_BLOCK].weight += *weight;
    }
}

static void count_copies(const weigher *self, const zi_latent *latent, zi_group_weights *weights,
                         zi_pool *pool)
{
    const zi_inner_levels *inner = &weights->inner;
    int64_t slots = self->model->block_count * ZI_BLOCK;
    const double **copies = weights->copies = ZI_NEW(pool, const double *, inner->count);
    double *by_effect = ZI_NEW_RAW(pool, double, self->size);
    for (int32_t at = inner->count; at-- > 0 && !pool->failed;) {
        double *own = ZI_NEW_RAW(pool, double, slots);
        for (int64_t slot = 0; own && slot < slots; slot++)
            own[slot] = group_at(self, at, slot)->weight * group_at(self, at + 1, slot)->scale *
                        (at + 1 < inner->count ? copies[at + 1][slot] : 1);
        copies[at] = own;
    }
    for (int64_t e = 0; e < self->size && !pool->failed; e++)
        by_effect[e] = inner->of_effect[e] == ZI_NO_INNER_LEVEL
                           ? 1
                           : copies[inner->of_effect[e]][inner->slot_of_effect[e]];
    weights->copies_by_effect = by_effect;
    weights->plain_columns = latent->columns;
    weights->scaled_columns =
        zi_pool_copy(pool, latent->columns, latent->column_count, sizeof *latent->columns);
    for (int64_t k = 0; k < latent->column_count && !pool->failed; k++) {
        const zi_z_column *column = &latent->columns[k];
        double *value = ZI_NEW_RAW(pool, double, slots);
        for (int64_t slot = 0; value && slot < slots; slot++)
            value[slot] = zi_z_column_value(column, slot) / sqrt(by_effect[column->index[slot]]);
        weights->scaled_columns[k].value = value;
    }
}

/* Scales the rows within their groups, and the independent groups so that the rows' total stays. */
static void weigh_outermost(const weigher *self, const int64_t *of_effect,
                            zi_group_weights *weights, zi_pool *pool)
{
    zi_blocked_rows *model = self->model;
    const level *outermost = &self->levels[self->count - 1];
    double *by_slot = ZI_NEW(pool, double, model->block_count *ZI_BLOCK), total = 0;
    double *by_effect = ZI_NEW(pool, double, self->size);
    if (pool->failed)
        return;
    weights->by_slot = by_slot;
    weights->by_effect = by_effect;
    FOR_SLOTS(slot, model) by_slot[slot] = group_at(self, 0, slot)->scale;
    scale_rows(model, by_slot, false);
    FOR_SLOTS(slot, model)
    {
        by_slot[slot] = group_at(self, self->count - 1, slot)->weight;
        total += zi_group_weight(weights, slot) * *weight_at(model, slot);
        weights->mean_row_weight += *weight_at(model, slot) / (double)model->rows;
    }
    double unit = (double)model->rows / total;
    FOR_SLOTS(slot, model) by_slot[slot] *= unit;
    for (int64_t e = 0; e < self->size; e++)
        by_effect[e] = of_effect[e] < 0 ? 1 : outermost->groups[of_effect[e]].weight * unit;
}

zic_status zi_latent_weigh_groups(zi_latent *latent, zi_blocked_rows *model,
                                  const zic_design *design, zi_pool *pool, zic_error **error)
{
    if (!zi_design_is_sampled(design))
        return ZIC_OK;
    int64_t effects = latent->terms->size, slots = model->block_count * ZI_BLOCK;
    int64_t *of_row = ZI_NEW_RAW(pool, int64_t, design->rows);
    int64_t *of_effect = ZI_NEW_RAW(pool, int64_t, effects);
    int32_t *of_slot = ZI_NEW_RAW(pool, int32_t, slots);
    zi_group_weights *weights = ZI_NEW(pool, zi_group_weights, 1);
    if (zi_latent_number_groups(latent, design->rows, pool, of_row, of_effect) < 2)
        return ZI_POOL_STATUS(pool, error);
    for (int64_t slot = 0; slot < slots; slot++)
        of_slot[slot] = (int32_t)of_row[model->source[slot]];
    *weights = (zi_group_weights){model, .inner = zi_latent_find_inner_levels(latent, pool)};
    int32_t inner = weights->inner.count;
    weigher self = {model, zi_design_survey(design), effects, inner + 1,
                    ZI_NEW(pool, level, inner + 1)};
    for (int32_t at = 0; at <= inner && !pool->failed; at++)
        self.levels[at] = (level){at < inner ? weights->inner.of_slot[at] : of_slot,
                                  ZI_NEW(pool, group, effects)};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(weigh_levels(&self, error));
    if (inner > 0)
        count_copies(&self, latent, weights, pool);
    weigh_outermost(&self, of_effect, weights, pool);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    latent->group_weights = weights;
    zi_latent_restore_group_weights(latent);
    return ZIC_OK;
}

void zi_latent_defer_group_weights(zi_latent *latent)
{
    if (latent->copies_by_slot) {
        scale_rows(latent->group_weights->model, latent->copies_by_slot, true);
        latent->columns = latent->group_weights->plain_columns;
    }
    latent->group_weight_by_slot = latent->group_weight_by_effect = NULL;
    latent->copies_by_slot = latent->copies_by_effect = NULL;
}

void zi_latent_restore_group_weights(zi_latent *latent)
{
    const zi_group_weights *weights = latent->group_weights;
    latent->group_weight_by_slot = weights->by_slot;
    latent->group_weight_by_effect = weights->by_effect;
    if (weights->copies == NULL)
        return;
    latent->copies_by_slot = weights->copies[0];
    latent->copies_by_effect = weights->copies_by_effect;
    latent->columns = weights->scaled_columns;
    scale_rows(weights->model, latent->copies_by_slot, false);
}
