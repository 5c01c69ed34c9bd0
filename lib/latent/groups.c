#include "latent/groups.h"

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

/* One grouping, with each group known by its first effect. */
typedef struct {
    int64_t count;
    int32_t *of_slot;
} grouping;

/* `first` gives the first effect of each effect's block, and `seen` is work for as many. */
static grouping group_by_column(const zi_latent *latent, const zi_z_column *column,
                                const int32_t *first, int32_t *seen, zi_pool *pool)
{
    int64_t slots = latent->model->block_count * ZI_BLOCK;
    grouping own = {0, ZI_NEW_RAW(pool, int32_t, slots)};
    memset(seen, 0, (size_t)latent->terms->size * sizeof *seen);
    for (int64_t slot = 0; own.of_slot && slot < slots; slot++) {
        own.of_slot[slot] = first[column->index[slot]];
        own.count += !seen[own.of_slot[slot]];
        seen[own.of_slot[slot]] = true;
    }
    return own;
}

static bool lies_within(const zi_latent *latent, grouping inner, grouping outer, int32_t *parent)
{
    memset(parent, -1, (size_t)latent->terms->size * sizeof *parent);
    for (int64_t slot = 0; slot < latent->model->block_count * ZI_BLOCK; slot++) {
        int32_t *own = &parent[inner.of_slot[slot]];
        if (*own >= 0 && *own != outer.of_slot[slot])
            return false;
        *own = outer.of_slot[slot];
    }
    return true;
}

/* Sorts the columns' groupings from the finest, and returns whether each lies within the next. */
static bool form_chain(const zi_latent *latent, grouping *chain, int32_t *work)
{
    for (int64_t k = 1; k < latent->column_count; k++)
        for (int64_t j = k; j > 0 && chain[j].count > chain[j - 1].count; j--) {
            grouping finer = chain[j];
            chain[j] = chain[j - 1];
            chain[j - 1] = finer;
        }
    for (int64_t k = 1; k < latent->column_count; k++)
        if (!lies_within(latent, chain[k - 1], chain[k], work))
            return false;
    return true;
}

zi_inner_levels zi_latent_find_inner_levels(const zi_latent *latent, zi_pool *pool)
{
    const zi_terms *terms = latent->terms;
    zi_inner_levels inner = {.of_slot = ZI_NEW(pool, const int32_t *, latent->column_count),
                             .of_effect = ZI_NEW_RAW(pool, int32_t, terms->size),
                             .slot_of_effect = ZI_NEW(pool, int64_t, terms->size)};
    grouping *chain = ZI_NEW(pool, grouping, latent->column_count);
    int32_t *first = ZI_NEW_RAW(pool, int32_t, terms->size);
    int32_t *work = ZI_NEW_RAW(pool, int32_t, terms->size);
    for (int64_t t = 0; t < terms->count && !pool->failed; t++) {
        const zi_term *term = &terms->terms[t];
        if (!term->kind->exchangeable || term->block == 0)
            return inner;
        for (int32_t k = 0; k < term->pattern.size; k++)
            first[terms->first_effect[t] + k] =
                (int32_t)terms->first_effect[t] + k - k % term->block;
    }
    for (int64_t k = 0; k < latent->column_count && !pool->failed; k++)
        chain[k] = group_by_column(latent, &latent->columns[k], first, work, pool);
    if (pool->failed || !form_chain(latent, chain, work))
        return inner;
    for (int32_t e = 0; e < terms->size; e++)
        inner.of_effect[e] = ZI_NO_INNER_LEVEL;
    for (const grouping *own = chain; own->count > chain[latent->column_count - 1].count; own++) {
        if (own == chain || own->count < own[-1].count)
            inner.of_slot[inner.count++] = own->of_slot;
        for (int64_t slot = 0; slot < latent->model->block_count * ZI_BLOCK; slot++) {
            inner.of_effect[own->of_slot[slot]] = inner.count - 1;
            inner.slot_of_effect[own->of_slot[slot]] = slot;
        }
    }
    for (int32_t e = 0; e < terms->size; e++) {
        inner.of_effect[e] = inner.of_effect[first[e]];
        inner.slot_of_effect[e] = inner.slot_of_effect[first[e]];
    }
    return inner;
}
