/* DIC and WAIC from slices. */
#include "result/criteria.h"
#include "method/inla/row_correction.h"
#include "method/inla/sums.h"

#include <math.h>

struct zi_inla_row_sums {
    bool sampling_weights, started;
    /* By slot. The log-likelihood's moments are about its value at the first slice's mode. */
    double *reference, *moments[ZI_ROW_MOMENTS];
    /* The slice being added. */
    const zi_inla_conditional *slice;
    double weight;
};

zi_inla_row_sums *zi_inla_row_sums_new(zi_pool *pool, const zi_inla_conditional *slice,
                                       bool sampling_weights)
{
    int64_t slots = slice->laplace->latent->model->block_count * ZI_BLOCK;
    zi_inla_row_sums sums = {sampling_weights, .reference = ZI_NEW(pool, double, slots)};
    for (int k = 0; k < ZI_ROW_MOMENTS; k++)
        sums.moments[k] = ZI_NEW(pool, double, slots);
    return zi_pool_copy(pool, &sums, 1, sizeof sums);
}

static void add_task(void *context, int64_t task, int worker)
{
    zi_inla_row_sums *self = context;
    const zi_blocked_rows *model = self->slice->laplace->latent->model;
    zi_inla_row_correction *tilted = zi_inla_row_correction_of(self->slice, task, worker);
    double(*moments)[ZI_STRIDE] = tilted->moments;
    ZI_FOR_TASK_BLOCKS(b, model, task)
    {
        zi_inla_row_correction_moments(tilted, self->slice, b, self->sampling_weights);
        if (!self->started)
            zi_copy(self->reference + b * ZI_BLOCK, tilted->at_mode, model->blocks[b].count);
        for (int i = 0; i < model->blocks[b].count; i++) {
            double shift = tilted->at_mode[i] - self->reference[b * ZI_BLOCK + i];
            moments[ZI_ROW_MOMENT_SQUARE][i] +=
                shift * (2 * moments[ZI_ROW_MOMENT_MEAN][i] + shift);
            moments[ZI_ROW_MOMENT_MEAN][i] += shift;
            moments[ZI_ROW_MOMENT_EXPONENTIAL][i] *= exp(fmin(shift, 150));
            for (int k = 0; k < ZI_ROW_MOMENTS; k++)
                self->moments[k][b * ZI_BLOCK + i] += self->weight * moments[k][i];
        }
    }
}

zic_status zi_inla_row_sums_add(zi_inla_row_sums *sums, const zi_inla_conditional *slice,
                                double weight, zic_error **error)
{
    sums->slice = slice;
    sums->weight = weight;
    ZI_CHECK(zi_team_run(slice->laplace->team, zi_blocked_rows_tasks(slice->laplace->latent->model),
                         add_task, sums, error));
    sums->started = true;
    return ZIC_OK;
}

static void finish_block(const zi_inla_row_sums *self, int64_t b, double total,
                         zi_pointwise *pointwise)
{
    const zi_blocked_rows *model = self->slice->laplace->latent->model;
    const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
    zi_block_work *work = self->slice->tilted->work;
    zi_rows rows = zi_block_rows(model, b, self->slice->mean, NULL, work);
    int64_t first = b * ZI_BLOCK;
    for (int c = 0; c < ZI_PREDICTORS; c++)
        for (int i = 0; i < rows.count; i++)
            work->predictor[c][i] = self->moments[ZI_ROW_MOMENT_PREDICTOR + c][first + i] / total;
    const double *l = zi_kernel_evaluate(&model->kernel, &rows, 0, &work->kernel)->at[ZI_D0];
    for (int64_t i = 0, slot = first; i < rows.count; i++, slot++) {
        double gap = self->moments[ZI_ROW_MOMENT_MEAN][slot] / total;
        zi_row_posterior row = {
            .mean = self->reference[slot] + gap,
            .variance = fmax(self->moments[ZI_ROW_MOMENT_SQUARE][slot] / total - gap * gap, 0),
            .log_mean =
                self->reference[slot] + log(self->moments[ZI_ROW_MOMENT_EXPONENTIAL][slot] / total),
            .plug_in = (self->sampling_weights ? weight[i] : 1) * l[i],
            .loo = NAN,
            .pareto_k = NAN};
        zi_pointwise_set(pointwise, model->source[slot], self->sampling_weights ? 1 : weight[i],
                         &row);
    }
}

zic_status zi_fit_take_row_sums(zic_fit *fit, const zi_inla_row_sums *sums, double total,
                                int64_t design_rows, zic_error **error)
{
    zi_pointwise *pointwise = zi_pointwise_new(&fit->pool, design_rows);
    ZI_CHECK(ZI_POOL_STATUS(&fit->pool, error));
    for (int64_t b = 0; b < sums->slice->laplace->latent->model->block_count; b++)
        finish_block(sums, b, total, pointwise);
    zi_fit_set_criteria(fit, pointwise, INFINITY);
    return ZIC_OK;
}
