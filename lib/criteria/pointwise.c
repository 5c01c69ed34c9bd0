#include "criteria/pointwise.h"

#include "latent/group_weights.h"

#include <math.h>

zi_pointwise *zi_pointwise_new(zi_pool *pool, int64_t rows)
{
    zi_pointwise *self = ZI_NEW(pool, zi_pointwise, 1);
    double *frequency = ZI_NEW(pool, double, rows);
    double *values = zi_pool_alloc_raw(pool, rows, ZI_POINTWISE_VALUES * sizeof(double));
    bool *integrated = ZI_NEW(pool, bool, rows);
    if (pool->failed)
        return NULL;
    *self = (zi_pointwise){rows, frequency, .integrated = integrated};
    zi_fill(values, NAN, ZI_POINTWISE_VALUES * rows);
    for (int kind = 0; kind < ZI_POINTWISE_VALUES; kind++)
        self->values[kind] = values + kind * rows;
    return self;
}

/* Each criterion is -2 (fit - effective parameters). */
void zi_pointwise_set(zi_pointwise *pointwise, int64_t row, double frequency,
                      const zi_row_posterior *posterior)
{
    const double fit[] = {posterior->plug_in, posterior->log_mean, posterior->log_mean};
    const double effective[] = {2 * (posterior->plug_in - posterior->mean), posterior->variance,
                                posterior->log_mean - posterior->loo};
    for (int kind = 0; kind < ZI_CRITERIA; kind++) {
        pointwise->values[kind][row] = -2 * (fit[kind] - effective[kind]);
        pointwise->values[ZI_EFFECTIVE + kind][row] = effective[kind];
    }
    pointwise->values[ZI_PARETO_K][row] = posterior->pareto_k;
    pointwise->frequency[row] = frequency;
}

void zi_pointwise_replace_loo(zi_pointwise *pointwise, int64_t row, double loo, bool sound)
{
    pointwise->values[ZI_EFFECTIVE + ZI_LOOIC][row] -= loo + pointwise->values[ZI_LOOIC][row] / 2;
    pointwise->values[ZI_LOOIC][row] = -2 * loo;
    pointwise->integrated[row] = sound;
}

void zi_pointwise_weigh_groups(zi_pointwise *pointwise, const zi_latent *latent)
{
    const zi_blocked_rows *model = latent->model;
    for (int64_t b = 0; latent->group_weights && b < model->block_count; b++)
        for (int64_t slot = b * ZI_BLOCK; slot < b * ZI_BLOCK + model->blocks[b].count; slot++)
            for (int kind = 0; kind < ZI_POINTWISE_VALUES; kind++)
                if (kind != ZI_PARETO_K)
                    pointwise->values[kind][model->source[slot]] *=
                        zi_group_weight(latent->group_weights, slot);
}

double zi_pointwise_unreliable(const zi_pointwise *pointwise, double threshold, int64_t *worst)
{
    const double *k = pointwise->values[ZI_PARETO_K];
    double count = 0;
    for (int64_t row = 0; row < pointwise->rows; row++) {
        if (!(k[row] > threshold) || pointwise->integrated[row])
            continue;
        if (worst && (count == 0 || k[row] > k[*worst]))
            *worst = row;
        count += pointwise->frequency[row];
    }
    return count;
}

static double term(const zi_pointwise *pointwise, const zi_pointwise *other, int kind, int64_t row)
{
    return pointwise->values[kind][row] - (other ? other->values[kind][row] : 0);
}

zi_total zi_pointwise_total(const zi_pointwise *pointwise, const zi_pointwise *other, int kind)
{
    const double *frequency = pointwise->frequency;
    double n = 0, sum = 0, squares = 0;
    for (int64_t row = 0; row < pointwise->rows; row++)
        if (frequency[row] > 0) {
            n += frequency[row];
            sum += frequency[row] * term(pointwise, other, kind, row);
        }
    for (int64_t row = 0; row < pointwise->rows; row++)
        if (frequency[row] > 0) {
            double gap = term(pointwise, other, kind, row) - sum / n;
            squares += frequency[row] * gap * gap;
        }
    return (zi_total){sum, n > 1 ? sqrt(n * squares / (n - 1)) : NAN};
}
