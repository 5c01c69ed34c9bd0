/* DIC, WAIC and leave-one-out cross-validation, summed over the integration's points. The last is
 * the conditional predictive ordinate of Rue, Martino and Chopin (2009):
 *
 *     1 / p(y_i | the rest) = E[1 / p(y_i | the rest, outer coordinates)]. */
#include "result/criteria.h"
#include "density/special.h"
#include "method/inla/row_moments.h"
#include "method/inla/sums.h"

#include <math.h>

/* Times a row's moment at any one point, exp() of this is finite. */
static const double most_shift = 150;

struct zi_inla_row_sums {
    bool sampling_weights;
    double total; /* of the weights so far */
    /* By slot. The log-likelihood's moments are about its value at the first point's mode. */
    double *reference, *moments[ZI_ROW_MOMENTS];
    double *log_inverse; /* log of the weighted sum of 1 / p(y_i | the rest, outer coordinates) */
    /* The point being added. */
    const zi_inla_conditional *conditional;
    double weight;
};

zi_inla_row_sums *zi_inla_row_sums_new(zi_pool *pool, const zi_inla_conditional *conditional,
                                       bool sampling_weights)
{
    int64_t slots = conditional->laplace->latent->model->block_count * ZI_BLOCK;
    zi_inla_row_sums sums = {sampling_weights, .reference = ZI_NEW(pool, double, slots),
                             .log_inverse = ZI_NEW(pool, double, slots)};
    for (int k = 0; k < ZI_ROW_MOMENTS; k++)
        sums.moments[k] = ZI_NEW(pool, double, slots);
    return zi_pool_copy(pool, &sums, 1, sizeof sums);
}

static void add_block(zi_inla_row_sums *self, int64_t b, zi_row_moments *found)
{
    double(*moments)[ZI_STRIDE] = found->moments;
    int count = self->conditional->laplace->latent->model->blocks[b].count;
    if (self->total == 0) {
        zi_copy(self->reference + b * ZI_BLOCK, found->at_mode, count);
        zi_fill(self->log_inverse + b * ZI_BLOCK, -INFINITY, count);
    }
    for (int64_t i = 0, slot = b * ZI_BLOCK; i < count; i++, slot++) {
        double shift = found->at_mode[i] - self->reference[slot];
        moments[ZI_ROW_MOMENT_SQUARE][i] += shift * (2 * moments[ZI_ROW_MOMENT_MEAN][i] + shift);
        moments[ZI_ROW_MOMENT_MEAN][i] += shift;
        moments[ZI_ROW_MOMENT_EXPONENTIAL][i] *= exp(fmin(shift, most_shift));
        for (int k = 0; k < ZI_ROW_MOMENTS; k++)
            self->moments[k][slot] += self->weight * moments[k][i];
        double *sum = &self->log_inverse[slot];
        double inverse = zi_log_inverse(found->left_out[i], *sum, self->total);
        *sum = zi_log_add(*sum, log(self->weight) + inverse);
    }
}

static void add_task(void *context, int64_t task, int worker)
{
    zi_inla_row_sums *self = context;
    const zi_inla_conditional *at = self->conditional;
    zi_row_quadrature *rows = zi_row_quadrature_of(at->rows, at->laplace, task, worker);
    zi_normal_approximation normal = {at->laplace, at->x,           at->tabulated,
                                      at->rank,    at->mean,        at->effect_mean,
                                      at->root,    at->effect_root, at->axis_sd};
    ZI_FOR_TASK_BLOCKS(b, at->laplace->latent->model, task)
    {
        zi_row_moments found;
        zi_row_moments_find(rows, &normal, b, self->sampling_weights, &found);
        add_block(self, b, &found);
    }
}

zic_status zi_inla_row_sums_add(zi_inla_row_sums *sums, const zi_inla_conditional *conditional,
                                double weight, zic_error **error)
{
    sums->conditional = conditional;
    sums->weight = weight;
    ZI_CHECK(zi_team_run(conditional->laplace->team,
                         zi_blocked_rows_tasks(conditional->laplace->latent->model), add_task, sums,
                         error));
    sums->total += weight;
    return ZIC_OK;
}

static void finish_block(const zi_inla_row_sums *self, int64_t b, zi_pointwise *pointwise)
{
    const zi_blocked_rows *model = self->conditional->laplace->latent->model;
    const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
    zi_block_work *work = self->conditional->rows->work;
    zi_rows rows = zi_block_rows(model, b, self->conditional->mean, NULL, work);
    int64_t first = b * ZI_BLOCK;
    double total = self->total;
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
            .loo = log(total) - self->log_inverse[slot],
            .pareto_k = NAN};
        zi_pointwise_set(pointwise, model->source[slot], self->sampling_weights ? 1 : weight[i],
                         &row);
    }
}

zic_status zi_fit_take_row_sums(zic_fit *fit, const zi_inla_row_sums *sums, int64_t design_rows,
                                zic_error **error)
{
    zi_pointwise *pointwise = zi_pointwise_new(&fit->pool, design_rows);
    ZI_CHECK(ZI_POOL_STATUS(&fit->pool, error));
    for (int64_t b = 0; b < sums->conditional->laplace->latent->model->block_count; b++)
        finish_block(sums, b, pointwise);
    zi_pointwise_weigh_groups(pointwise, sums->conditional->laplace->latent);
    zi_fit_set_criteria(fit, pointwise, INFINITY);
    return ZIC_OK;
}
