/* A search starts from some of the blocks, so each should be a sample of all the rows. Runs of rows
 * therefore go to a class's full blocks in turn, like cards. A block's neighbouring slots come
 * from different runs, so that sums by level do not wait on each other. */
#include "likelihood/blocked_rows.h"

#include <math.h>

/* A run fills a cache line of a column, so that gathering stays fast. */
enum {
    RUN = 8,
    TURNS = ZI_BLOCK / RUN
};

/* The order is judged by a sign test at so many rows, from so many standard deviations on. A wrong
 * verdict costs only time. */
enum {
    PROBES = 512,
    SORTED_DEVIATIONS = 3
};

static double distance(const zi_column_group *group, int64_t a, int64_t b)
{
    if (group->codes && group->codes[a] != group->codes[b])
        return INFINITY;
    return fabs(zi_vector_at(group->values, a, 0) - zi_vector_at(group->values, b, 0));
}

static bool looks_sorted(const zi_column_group *group, int64_t rows)
{
    int64_t nearer = 0, farther = 0, spacing = (rows - 1) / PROBES;
    for (int64_t k = 0; (group->codes || group->values.data) && k < PROBES; k++) {
        int64_t row = k * spacing, distant = (k + PROBES / 3) % PROBES * spacing;
        double near = distance(group, row, row + 1), far = distance(group, row, distant);
        nearer += near < far;
        farther += near > far;
    }
    return (double)(nearer - farther) > SORTED_DEVIATIONS * sqrt((double)(nearer + farther));
}

bool zi_design_looks_sorted(const zic_design *design)
{
    bool sorted = looks_sorted(&(zi_column_group){design->response}, design->rows) ||
                  looks_sorted(&(zi_column_group){design->weights}, design->rows);
    const zi_design_part *count = &design->parts[ZI_COUNT];
    for (const zi_design_part *part = count; part < count + ZI_DESIGN_PARTS; part++) {
        sorted = sorted || looks_sorted(&(zi_column_group){part->offset}, design->rows);
        for (int64_t g = 0;
             g < part->group_count && (part == count || part->groups != count->groups); g++)
            sorted = sorted || looks_sorted(&part->groups[g], design->rows);
    }
    return sorted;
}

zic_status zi_blocked_rows_deal(zi_blocked_rows *model, zic_error **error)
{
    zi_pool pool = {0};
    const int64_t *before =
        zi_pool_copy(&pool, model->source, model->block_count * ZI_BLOCK, sizeof *before);
    ZI_CHECK(ZI_POOL_STATUS(&pool, error));
    for (int c = 0; c < ZI_ROW_CLASSES; c++) {
        int64_t first = model->class_start[c], blocks = model->class_start[c + 1] - first - 1;
        for (int64_t b = 0; b < blocks; b++)
            for (int64_t i = 0; i < ZI_BLOCK; i++)
                model->source[(first + b) * ZI_BLOCK + i] =
                    before[first * ZI_BLOCK + (i % TURNS * blocks + b) * RUN + i / TURNS];
    }
    zi_pool_free(&pool);
    return ZIC_OK;
}
