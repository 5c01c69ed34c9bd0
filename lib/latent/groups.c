#include "latent/groups.h"

#include "data/survey.h"

#include <math.h>

static int32_t find_root(int32_t *parent, int32_t e)
{
    while (parent[e] != e)
        e = parent[e] = parent[parent[e]];
    return e;
}

static void join(int32_t *parent, int32_t a, int32_t b)
{
    a = find_root(parent, a);
    b = find_root(parent, b);
    parent[a > b ? a : b] = a > b ? b : a;
}

int64_t zi_latent_number_groups(const zi_latent *latent, int64_t rows, zi_pool *pool,
                                int64_t *of_row, int64_t *of_effect)
{
    const zi_terms *terms = latent->terms;
    const zi_blocked_rows *model = latent->model;
    int32_t *parent = ZI_NEW_RAW(pool, int32_t, terms->size);
    int64_t count = 0;
    if (pool->failed)
        return 0;
    for (int64_t t = 0; t < terms->count; t++)
        for (int32_t k = 0, block = terms->terms[t].block; k < terms->terms[t].pattern.size; k++) {
            parent[terms->first_effect[t] + k] =
                (int32_t)terms->first_effect[t] + (block ? k - k % block : 0);
            of_effect[terms->first_effect[t] + k] = -1;
        }
    for (int64_t row = 0; row < rows; row++)
        of_row[row] = -1;
    for (int64_t slot = 0; slot < model->block_count * ZI_BLOCK; slot++) {
        of_row[model->source[slot]] = latent->columns[0].index[slot];
        for (int64_t k = 1; k < latent->column_count; k++)
            join(parent, latent->columns[0].index[slot], latent->columns[k].index[slot]);
    }
    for (int64_t row = 0; row < rows; row++) {
        if (of_row[row] < 0)
            continue;
        int64_t *number = &of_effect[find_root(parent, (int32_t)of_row[row])];
        of_row[row] = *number = *number < 0 ? count++ : *number;
    }
    for (int32_t e = 0; e < terms->size; e++)
        of_effect[e] = of_effect[find_root(parent, e)];
    return count;
}

typedef struct {
    double rows, sum, squares; /* of the rows' weights */
    double scale, weight;
} group;

static double *weight_at(const zi_blocked_rows *model, int64_t slot)
{
    return zi_blocked_rows_column(model, slot / ZI_BLOCK, ZI_STORED_WEIGHT) + slot % ZI_BLOCK;
}

static zic_status add_row(group *own, double weight, const double *stated, int64_t row,
                          zic_error **error)
{
    if (stated && !(stated[row] > 0 && isfinite(stated[row])))
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "row %lld: the group's weight is %g, but must be finite and positive",
                       (long long)row + 1, stated[row]);
    if (stated && own->rows > 0 && own->weight != stated[row])
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "row %lld: the group's weight is %g, but %g in another row of its outermost "
                       "group",
                       (long long)row + 1, stated[row], own->weight);
    *own = (group){own->rows + 1, own->sum + weight, own->squares + weight * weight,
                   .weight = stated ? stated[row] : 0};
    return ZIC_OK;
}

/* Unless it is stated, a group's weight undoes its scale. Each row then counts as much as it does
 * in a model without groups, so that their likelihoods compare. */
static void choose_scales(group *groups, int64_t count, const zi_survey *survey, double rows)
{
    double total = 0;
    for (group *g = groups; g < groups + count; g++) {
        g->scale = survey->scaling == ZIC_SCALING_EFFECTIVE ? g->sum / g->squares
                   : survey->scaling == ZIC_SCALING_SIZE    ? g->rows / g->sum
                                                            : 1;
        g->weight = survey->group_weights ? g->weight : 1 / g->scale;
        total += g->weight * g->scale * g->sum;
    }
    for (group *g = groups; g < groups + count; g++)
        g->weight *= rows / total;
}

zic_status zi_latent_weigh_groups(zi_latent *latent, zi_blocked_rows *model,
                                  const zic_design *design, zi_pool *pool, zic_error **error)
{
    if (!zi_design_is_sampled(design))
        return ZIC_OK;
    const zi_survey *survey = zi_design_survey(design);
    int64_t effects = latent->terms->size, slots = model->block_count * ZI_BLOCK;
    int64_t *of_row = ZI_NEW_RAW(pool, int64_t, design->rows);
    int64_t *of_effect = ZI_NEW_RAW(pool, int64_t, effects);
    int64_t count = zi_latent_number_groups(latent, design->rows, pool, of_row, of_effect);
    group *groups = ZI_NEW(pool, group, count);
    double *by_slot = ZI_NEW(pool, double, slots), *by_effect = ZI_NEW(pool, double, effects);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    if (count < 2)
        return ZIC_OK;
    for (int64_t slot = 0; slot < slots; slot++) {
        int64_t row = model->source[slot];
        if (slot % ZI_BLOCK < model->blocks[slot / ZI_BLOCK].count)
            ZI_CHECK(add_row(&groups[of_row[row]], *weight_at(model, slot), survey->group_weights,
                             row, error));
    }
    choose_scales(groups, count, survey, (double)model->rows);
    for (int64_t b = 0; b < model->block_count; b++) {
        model->blocks[b].weight = 0;
        for (int64_t slot = b * ZI_BLOCK; slot < b * ZI_BLOCK + model->blocks[b].count; slot++) {
            const group *own = &groups[of_row[model->source[slot]]];
            model->blocks[b].weight += *weight_at(model, slot) *= own->scale;
            by_slot[slot] = own->weight;
        }
    }
    for (int64_t e = 0; e < effects; e++)
        by_effect[e] = of_effect[e] < 0 ? 1 : groups[of_effect[e]].weight;
    latent->group_weight_by_slot = by_slot;
    latent->group_weight_by_effect = by_effect;
    return ZIC_OK;
}

void zi_latent_defer_group_weights(zi_latent *latent)
{
    latent->deferred_weight_by_slot = latent->group_weight_by_slot;
    latent->deferred_weight_by_effect = latent->group_weight_by_effect;
    latent->group_weight_by_slot = latent->group_weight_by_effect = NULL;
}

void zi_latent_restore_group_weights(zi_latent *latent)
{
    latent->group_weight_by_slot = latent->deferred_weight_by_slot;
    latent->group_weight_by_effect = latent->deferred_weight_by_effect;
}
