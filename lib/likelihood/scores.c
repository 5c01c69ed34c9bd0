#include "likelihood/scores.h"

zic_status zi_scores_init(zi_scores *scores, const zi_blocked_rows *model, const double *x,
                          zi_team *team, zi_pool *pool, zic_error **error)
{
    *scores = (zi_scores){model, ZI_NEW(pool, double, model->block_count *ZI_PREDICTORS *ZI_BLOCK),
                          zi_block_work_new(pool, model, 1)};
    zi_derivatives at = {.gradient = ZI_NEW(pool, double, model->basis.size)};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_pass pass;
    zic_status status = zi_pass_init(&pass, model, team, error);
    pass.scores = scores->values;
    if (status == ZIC_OK)
        status = zi_pass_evaluate(&pass, x, ZI_WANT_GRADIENT, &at, error);
    zi_pass_free(&pass);
    return status;
}

/* Leaves a block's weighted scores in one predictor in work->weight. False if it has none. */
static bool weigh(const zi_scores *scores, int64_t b, int predictor)
{
    const zi_blocked_rows *model = scores->model;
    if (!zi_kernel_informs(&model->kernel, model->blocks[b].row_class != ZI_ROWS_BELOW, predictor))
        return false;
    model->ops->weigh(zi_padded(model->blocks[b].count), 1,
                      zi_scores_at(scores->values, b, predictor),
                      zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT), scores->work->weight);
    return true;
}

static void add_to_clusters(const zi_blocked_rows *model, int64_t b, int predictor,
                            const double *score, const int32_t *cluster_of_row, double *sums)
{
    const zi_standardised_part *part = &model->basis.parts[predictor];
    const zi_stored_part *stored = &model->parts[predictor];
    const double *x = zi_blocked_rows_column(model, b, stored->columns);
    for (int i = 0; i < model->blocks[b].count; i++) {
        int64_t slot = b * ZI_BLOCK + i;
        double *sum = sums + cluster_of_row[model->source[slot]] * model->basis.size + part->first;
        for (int64_t j = 0; j < part->dense; j++)
            sum[j] += score[i] * x[j * ZI_STRIDE + i];
        for (const zi_indexed *factor = stored->indexed;
             factor < stored->indexed + stored->indexed_count; factor++)
            if (factor->codes[slot] >= 0)
                sum[factor->first + factor->codes[slot]] +=
                    score[i] *
                    (factor->values < 0 ? 1 : zi_blocked_rows_column(model, b, factor->values)[i]);
    }
}

void zi_scores_sum_by_cluster(const zi_scores *scores, const int32_t *cluster_of_row, double *sums)
{
    for (int64_t b = 0; b < scores->model->block_count; b++)
        for (int a = 0; a < ZI_PREDICTORS; a++)
            if (weigh(scores, b, a))
                add_to_clusters(scores->model, b, a, scores->work->weight, cluster_of_row, sums);
}

void zi_scores_outer_products(const zi_scores *scores, bool sampling, const zi_information *sum)
{
    const zi_blocked_rows *model = scores->model;
    zi_block_work *work = scores->work;
    zi_information_clear(sum);
    for (int64_t b = 0; b < model->block_count; b++)
        for (int a = 0; a < ZI_PREDICTORS; a++) {
            int rows = zi_padded(model->blocks[b].count);
            if (!weigh(scores, b, a))
                continue;
            if (sampling)
                model->ops->weigh(rows, 1, work->weight,
                                  zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT), work->weight);
            for (int other = a; other < ZI_PREDICTORS; other++) {
                if (!model->kernel.uses[other])
                    continue;
                model->ops->weigh(rows, 1, zi_scores_at(scores->values, b, other), work->weight,
                                  work->row);
                zi_block_add_cross(model, b, a, other, work->row, work, sum);
            }
        }
    zi_blocked_rows_finish_matrix(model, sum);
}
