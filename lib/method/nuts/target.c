#include "method/nuts/target.h"

#include <math.h>

zic_status zi_nuts_target_work_init(zi_nuts_target_work *work, zi_pool *pool,
                                    const zi_nuts_target *target, zic_error **error)
{
    *work = (zi_nuts_target_work){.target = target,
                                  .x = ZI_NEW(pool, double, target->prior->size),
                                  .u = ZI_NEW(pool, double, target->effect_count),
                                  .warped = ZI_NEW(pool, zi_warped, target->prior->size),
                                  .block = zi_block_work_new(pool, target->model, 1),
                                  .table = zi_blocked_rows_new_table(pool, target->model),
                                  .folded = ZI_NEW(pool, double, target->effect_count),
                                  .u_gradient = ZI_NEW(pool, double, target->effect_count)};
    if (target->latent) {
        zi_reparameterisation_work_init(&work->reparameterisation, pool,
                                        &target->reparameterisation);
        work->range_tables = zi_range_tables_new(pool, target->latent->terms, target->model->ops);
        ZI_CHECK(zi_precisions_init(&work->precisions, pool, target->latent->terms, error));
    }
    return ZI_POOL_STATUS(pool, error);
}

static double add_likelihood(zi_nuts_target_work *self, double *gradient)
{
    const zi_blocked_rows *model = self->target->model;
    const zi_latent *latent = self->target->latent ? &self->target->folding.latent : NULL;
    zi_block_work *work = self->block;
    const zi_count_table *table = zi_blocked_rows_tabulate(model, self->x, 1, &self->table, work);
    double value = 0;
    for (int64_t b = 0; b < model->block_count; b++) {
        zi_rows rows = latent ? zi_latent_rows(latent, b, self->x, self->folded, table, work)
                              : zi_block_rows(model, b, self->x, table, work);
        const zi_jet *jet = zi_kernel_evaluate(&model->kernel, &rows, 1, &work->kernel);
        const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
        int padded = zi_padded(rows.count);
        bool weighted = self->target->weighted || padded > rows.count;
        model->ops->project(padded, 1, jet->at[ZI_D0], weight, &value, 1);
        for (int predictor = 0; predictor < ZI_PREDICTORS; predictor++) {
            const double *slope = zi_jet_get(jet, ZI_D1(predictor));
            if (slope == NULL)
                continue;
            if (weighted) {
                model->ops->weigh(padded, 1, slope, weight, work->row);
                slope = work->row;
            }
            zi_block_add_gradient(model, b, predictor, slope, gradient);
            if (latent && latent->enters[predictor])
                zi_latent_add_gradient(latent, b, predictor, slope, self->u_gradient);
        }
    }
    return value;
}

/* Returns the reparameterisation's part of the log density, which is NaN at a point to reject. */
static double locate(zi_nuts_target_work *self, const double *point, bool slopes)
{
    const zi_standardisation *basis = &self->target->model->basis;
    int64_t size = self->target->prior->size;
    for (int64_t j = 0; j < size; j++) {
        self->warped[j] = zi_warp_at(self->target->warps[j], point[j]);
        self->x[j] = j < basis->size && basis->aliased[j] ? 0 : self->warped[j].x;
    }
    if (self->target->latent == NULL)
        return 0;
    if (self->status == ZIC_OK)
        self->status = zi_range_tables_update(self->range_tables, &self->precisions,
                                              self->x + basis->size, slopes, NULL);
    if (self->status != ZIC_OK || isnan(self->precisions.log_det))
        return NAN;
    return zi_reparameterisation_to_effects(&self->reparameterisation, &self->precisions, self->x,
                                            point + size, self->u);
}

void zi_nuts_target_locate(zi_nuts_target_work *work, const double *point)
{
    locate(work, point, false);
}

static double evaluate(void *context, const double *point, double *gradient)
{
    zi_nuts_target_work *self = context;
    const zi_nuts_target *target = self->target;
    const zi_standardisation *basis = &target->model->basis;
    int64_t size = target->prior->size;
    double value = locate(self, point, true);
    if (!isfinite(value))
        return NAN;
    zi_fill(gradient, 0, size);
    zi_fill(self->u_gradient, 0, target->effect_count);
    value += zi_prior_log_density(target->prior, self->x, gradient, NULL);
    if (target->latent)
        zi_fold(&target->folding, self->u, self->folded);
    value += add_likelihood(self, gradient);
    if (target->latent) {
        zi_unfold_gradient(&target->folding, self->u_gradient);
        value += zi_precisions_log_density(&self->precisions, self->u, self->u_gradient,
                                           gradient + basis->size);
        zi_reparameterisation_chain_rule(&self->reparameterisation, &self->precisions,
                                         self->u_gradient, gradient, gradient + size);
    }
    for (int64_t j = 0; j < size; j++)
        if (target->warps[j].power != 0) {
            value += log(fabs(self->warped[j].slope));
            gradient[j] = gradient[j] * self->warped[j].slope + self->warped[j].log_slope_rate;
        }
    /* An aliased coordinate touches nothing, and wanders as a standard normal. */
    for (int64_t j = 0; j < basis->size; j++)
        if (basis->aliased[j]) {
            value -= point[j] * point[j] / 2;
            gradient[j] = -point[j];
        }
    return value;
}

zi_density zi_nuts_target_density(zi_nuts_target_work *work)
{
    int64_t size = work->target->prior->size;
    return (zi_density){size + work->target->effect_count, size, work, evaluate};
}
