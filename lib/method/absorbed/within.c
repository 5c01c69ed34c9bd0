/* Replaces columns by their least-squares residuals on the absorbed factors of their part. That
 * changes only the meaning of the effects. It leaves nothing of a column that the factors explain,
 * so the usual test finds it aliased, and it spares the search the cancellation. */
#include "method/absorbed/level_sums.h"

/* Well below the relative size at which a residual counts as aliased. */
static const zi_schur_accuracy accuracy = {.relative = 1e-11};

static void add_rows(const zi_level_sums *sums)
{
    const zi_blocked_rows *model = sums->rows->model;
    zi_level_sums_clear(sums);
    for (int64_t b = 0; b < model->block_count; b++)
        for (int part = 0; part < ZI_DESIGN_PARTS; part++) {
            zi_level_terms terms = {0};
            terms.information[part] = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
            if (sums->rows->absorbs[part])
                zi_level_sums_add(sums, b, part, &terms);
        }
}

/* A row without a level keeps nothing. */
static void subtract(const zi_level_sums *sums, int part, int64_t b, int64_t j)
{
    const zi_absorbed_rows *rows = sums->rows;
    const zi_blocked_rows *model = rows->model;
    int count = zi_padded(model->blocks[b].count);
    double *x = zi_blocked_rows_column(model, b, model->parts[part].columns + j);
    const double *fitted =
        zi_level_entry(sums, sums->solution, 0, 1 + model->basis.parts[part].first + j);
    for (const zi_coded_factor *f = rows->factors; f < rows->factors + rows->factor_count; f++) {
        const int32_t *codes = f->codes + b * ZI_BLOCK;
        for (int i = 0; f->stated.part == part && i < count; i++)
            x[i] = codes[i] < rows->size ? x[i] - fitted[(int64_t)codes[i] * ZI_PANEL] : 0;
    }
}

zic_status zi_take_within_levels(zi_absorbed_rows *self, zi_team *team, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    const zi_blocked_rows *model = self->model;
    int64_t n = model->basis.size;
    zi_level_sums sums = zi_level_sums_new(&pool, self);
    self->projections = ZI_NEW(&self->pool, double, self->size *n);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    ZI_TRY(ZI_POOL_STATUS(&self->pool, error));
    add_rows(&sums);
    ZI_TRY(zi_level_sums_solve(&sums, accuracy, team, error));
    for (int k = 0; k < ZI_DESIGN_PARTS; k++) {
        const zi_standardised_part *part = &model->basis.parts[k];
        int64_t width = self->absorbs[k] ? part->width : 0;
        for (int64_t b = 0; b < model->block_count; b++)
            for (int64_t j = 0; j < width; j++)
                subtract(&sums, k, b, j);
        /* So far the part's basis only scales its columns. */
        for (int32_t level = 0; level < self->size; level++)
            for (int64_t j = 0; j < width; j++)
                self->projections[level * n + part->first + j] =
                    *zi_level_entry(&sums, sums.solution, level, 1 + part->first + j) /
                    part->transform[j * width + j];
    }
out:
    zi_pool_free(&pool);
    return status;
}
