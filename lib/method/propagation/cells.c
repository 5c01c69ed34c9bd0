#include "method/propagation/cells.h"

/* A block's array for each of a cell's numbers; NULL where that derivative is 0. */
typedef struct {
    double *at[ZI_DESIGN_PARTS * (ZI_DESIGN_PARTS + 3) / 2];
} derivatives;

static derivatives derivatives_of(const zi_site_cells *cells, int64_t b)
{
    const struct zi_laplace_state *state = cells->laplace->state;
    derivatives arrays = {0};
    for (int j = 0; j < state->entering_count; j++) {
        arrays.at[zi_site_slope(j)] = state->blocks[b].slope[state->entering[j]];
        for (int i = 0; i <= j; i++)
            arrays.at[zi_site_pair(i, j)] =
                state->blocks[b].w[state->entering[i]][state->entering[j]];
    }
    return arrays;
}

static uint64_t hash_slot(const zi_latent *latent, int64_t slot)
{
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15U;
    uint64_t hash = 0;
    for (const zi_z_column *z = latent->columns; z < latent->columns + latent->column_count; z++) {
        double value = zi_z_column_value(z, slot) + 0.0; /* so that -0 is 0 */
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        hash = (hash ^ bits ^ (uint64_t)z->index[slot]) * golden_ratio;
        hash ^= hash >> 32;
    }
    return hash;
}

static bool are_equal(const zi_latent *latent, int64_t a, int64_t b)
{
    for (const zi_z_column *z = latent->columns; z < latent->columns + latent->column_count; z++)
        if (z->index[a] != z->index[b] || zi_z_column_value(z, a) != zi_z_column_value(z, b))
            return false;
    return true;
}

/* `table` has `size` zeros, and gets each cell's number plus 1. */
static void number_cells(zi_site_cells *cells, int32_t *table, uint64_t size)
{
    const zi_latent *latent = cells->laplace->latent;
    for (int64_t b = 0; b < latent->model->block_count; b++)
        for (int64_t slot = b * ZI_BLOCK; slot < b * ZI_BLOCK + latent->model->blocks[b].count;
             slot++) {
            uint64_t at = hash_slot(latent, slot) % size;
            while (table[at] && !are_equal(latent, slot, cells->slot[table[at] - 1]))
                at = (at + 1) % size;
            if (table[at] == 0) {
                cells->slot[cells->count] = slot;
                table[at] = ++cells->count;
            }
            cells->of_slot[slot] = table[at] - 1;
        }
}

/* sums += the rows' weights if `weights`, and otherwise their derivatives. */
static void add_by_cell(const zi_site_cells *cells, bool weights, double *sums)
{
    const zi_blocked_rows *model = cells->laplace->latent->model;
    for (int64_t b = 0; b < model->block_count; b++) {
        derivatives arrays = derivatives_of(cells, b);
        const int32_t *cell = cells->of_slot + b * ZI_BLOCK;
        for (int k = 0; k < cells->width; k++) {
            const double *x =
                weights ? zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT) : arrays.at[k];
            for (int i = 0; arrays.at[k] && i < model->blocks[b].count; i++)
                sums[(int64_t)cell[i] * cells->width + k] += x[i];
        }
    }
}

void zi_site_cells_init(zi_site_cells *cells, zi_laplace *laplace)
{
    const zi_blocked_rows *model = laplace->latent->model;
    zi_pool *pool = &laplace->pool, scratch = {0};
    *cells = (zi_site_cells){.laplace = laplace,
                             .width = zi_site_slope(laplace->state->entering_count),
                             .of_slot = ZI_NEW(pool, int32_t, model->block_count * ZI_BLOCK),
                             .slot = ZI_NEW_RAW(pool, int64_t, model->rows)};
    int64_t size = 2 * model->rows + 1;
    int32_t *table = ZI_NEW(&scratch, int32_t, size);
    pool->failed |= scratch.failed;
    if (!pool->failed)
        number_cells(cells, table, (uint64_t)size);
    zi_pool_free(&scratch);
    cells->weight = ZI_NEW(pool, double, (int64_t)cells->count * cells->width);
    if (!pool->failed)
        add_by_cell(cells, true, cells->weight);
}

void zi_site_cells_sum(const zi_site_cells *cells, double *sums)
{
    zi_fill(sums, 0, (int64_t)cells->count * cells->width);
    add_by_cell(cells, false, sums);
}

void zi_site_cells_share(const zi_site_cells *cells, const double *numbers, bool add)
{
    const zi_blocked_rows *model = cells->laplace->latent->model;
    for (int64_t b = 0; b < model->block_count; b++) {
        derivatives arrays = derivatives_of(cells, b);
        const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
        for (int k = 0; k < cells->width; k++)
            for (int i = 0; arrays.at[k] && i < model->blocks[b].count; i++) {
                int64_t at = (int64_t)cells->of_slot[b * ZI_BLOCK + i] * cells->width + k;
                arrays.at[k][i] =
                    (add ? arrays.at[k][i] : 0) + numbers[at] * weight[i] / cells->weight[at];
            }
    }
}

void zi_site_cells_find_means(const zi_site_cells *cells, double *moments)
{
    const zi_latent *latent = cells->laplace->latent;
    const struct zi_laplace_state *state = cells->laplace->state;
    for (int j = 0; j < state->entering_count; j++)
        for (int64_t c = 0; c < cells->count; c++) {
            double sum = 0;
            for (const zi_z_column *z = latent->columns; z < latent->columns + latent->column_count;
                 z++)
                if (z->predictor == state->entering[j])
                    sum +=
                        zi_z_column_value(z, cells->slot[c]) * state->u[z->index[cells->slot[c]]];
            moments[c * cells->width + zi_site_slope(j)] = sum;
        }
}

void zi_site_cells_find_covariances(const zi_site_cells *cells, double *moments)
{
    const zi_blocked_rows *model = cells->laplace->latent->model;
    const struct zi_laplace_state *state = cells->laplace->state;
    double *covariance = state->work->row;
    for (int64_t b = 0; b < model->block_count; b++) {
        derivatives arrays = derivatives_of(cells, b);
        const int32_t *cell = cells->of_slot + b * ZI_BLOCK;
        for (int j = 0; j < state->entering_count; j++)
            for (int i = 0; i <= j; i++) {
                int k = zi_site_pair(i, j);
                if (arrays.at[k] == NULL)
                    continue;
                zi_laplace_row_covariance(cells->laplace, b, state->entering[i], state->entering[j],
                                          covariance);
                for (int row = 0; row < model->blocks[b].count; row++)
                    moments[(int64_t)cell[row] * cells->width + k] = covariance[row];
            }
    }
}
