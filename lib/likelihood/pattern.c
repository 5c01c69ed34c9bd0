/* Finds which levels of a model's wide factors meet only in small blocks of the information. */
#include "likelihood/blocked_rows.h"

/* A smaller matrix is as fast when dense. */
enum {
    LEAST_SIZE = 64
};

/* A wide factor's codes, and the coordinate of its first level. */
typedef struct {
    const int32_t *codes;
    int64_t first, width;
} factor;

/* A forest of coordinates, in which a root holds minus the size of its block. */
static int32_t root_of(const int32_t *parent, int64_t j)
{
    while (parent[j] >= 0)
        j = parent[j];
    return (int32_t)j;
}

/* Joins the levels of `last` to those of the factors before it that share a row. False if a block
 * grows too large. */
static bool join(const factor *factors, const factor *last, int64_t slots, int32_t *parent)
{
    for (const factor *other = factors; other < last; other++)
        for (int64_t slot = 0; slot < slots; slot++) {
            if (last->codes[slot] < 0 || other->codes[slot] < 0)
                continue;
            int32_t a = root_of(parent, other->first + other->codes[slot]);
            int32_t b = root_of(parent, last->first + last->codes[slot]);
            if (a == b)
                continue;
            if (-parent[a] - parent[b] > ZI_BAND)
                return false;
            parent[a] += parent[b];
            parent[b] = a;
        }
    return true;
}

/* The widest first. Returns their number. */
static int64_t list_factors(const zi_blocked_rows *model, int first, int end, factor *factors)
{
    int64_t count = 0;
    for (int k = first; k < end; k++)
        for (int64_t g = 0; g < model->parts[k].indexed_count; g++) {
            const zi_indexed *indexed = &model->parts[k].indexed[g];
            int64_t at = count++;
            for (; at > 0 && factors[at - 1].width < indexed->width; at--)
                factors[at] = factors[at - 1];
            factors[at] = (factor){indexed->codes,
                                   model->basis.parts[k].first - model->basis.parts[first].first +
                                       indexed->first,
                                   indexed->width};
        }
    return count;
}

/* `next` is scratch. */
static void lay_out(int64_t size, const bool *in_block, const int32_t *parent, int32_t *next,
                    int32_t *order, int32_t *place)
{
    int32_t placed = 0;
    for (int64_t j = 0; j < size; j++)
        if (in_block[j] && parent[j] < 0) {
            next[j] = placed;
            placed -= parent[j];
        }
    for (int64_t j = 0; j < size; j++) {
        place[j] = in_block[j] ? next[root_of(parent, j)]++ : placed++;
        order[place[j]] = (int32_t)j;
    }
}

const zi_block_pattern *zi_blocked_rows_pattern(const zi_blocked_rows *model, int first, int end,
                                                zi_pool *pool)
{
    int64_t size = 0, count = 0;
    for (int k = first; k < end; k++) {
        size += model->basis.parts[k].width;
        count += model->parts[k].indexed_count;
    }
    if (size < LEAST_SIZE || count == 0)
        return NULL;
    factor *factors = ZI_NEW(pool, factor, count);
    bool *in_block = ZI_NEW(pool, bool, size);
    int32_t *parent = ZI_NEW_RAW(pool, int32_t, size), *trial = ZI_NEW_RAW(pool, int32_t, size);
    int32_t *order = ZI_NEW_RAW(pool, int32_t, size), *place = ZI_NEW_RAW(pool, int32_t, size);
    zi_block_pattern *pattern = ZI_NEW(pool, zi_block_pattern, 1);
    if (pool->failed)
        return NULL;
    *pattern = (zi_block_pattern){0, order, place};
    memset(parent, -1, (size_t)size * sizeof *parent);
    count = list_factors(model, first, end, factors);
    for (int64_t f = 0, kept = 0; f < count; f++) {
        factor *next = &factors[kept];
        *next = factors[f];
        memcpy(trial, parent, (size_t)size * sizeof *parent);
        if (!join(factors, next, model->block_count * ZI_BLOCK, trial))
            continue;
        memcpy(parent, trial, (size_t)size * sizeof *parent);
        memset(in_block + next->first, true, (size_t)next->width);
        pattern->sparse += next->width;
        kept++;
    }
    lay_out(size, in_block, parent, trial, order, place);
    return pattern;
}
