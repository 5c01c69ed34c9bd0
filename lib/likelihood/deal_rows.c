/* A search starts from some of the blocks, so each should be a sample of all the rows. Runs of rows
 * therefore go to a class's full blocks in turn, like cards. A block's neighbouring slots come
 * from different runs, so that sums by level do not wait on each other. */
#include "likelihood/blocked_rows.h"

/* A run fills a cache line of a column, so that gathering stays fast. */
enum {
    RUN = 8,
    TURNS = ZI_BLOCK / RUN
};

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
