#include "latent/latent.h"

#include <math.h>

enum {
    STREAMS = 8
};

static zi_z_column column_by_slot(const zi_z_column *column, const zi_blocked_rows *model,
                                  zi_pool *pool)
{
    int64_t slots = model->block_count * ZI_BLOCK;
    bool has_values = column->value != NULL;
    for (int64_t slot = 0; slot < slots && !has_values; slot++)
        has_values = column->index[model->source[slot]] < 0;
    int32_t *index = ZI_NEW_RAW(pool, int32_t, slots);
    double *value = has_values ? ZI_NEW_RAW(pool, double, slots) : NULL;
    for (int64_t slot = 0; slot < slots && !pool->failed; slot++) {
        int64_t row = model->source[slot];
        index[slot] = column->index[row] < 0 ? 0 : column->index[row];
        if (value)
            value[slot] = column->index[row] < 0 ? 0 : column->value ? column->value[row] : 1;
    }
    return (zi_z_column){column->predictor, index, value};
}

zic_status zi_latent_init(zi_latent *latent, zi_pool *pool, const zi_blocked_rows *model,
                          const zi_terms *terms, const zic_design *design, zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    zi_map map;
    ZI_TRY(zi_terms_map(terms, design, NULL, NULL, &scratch, &map, error));
    *latent =
        (zi_latent){model, terms, map.column_count, ZI_NEW(pool, zi_z_column, map.column_count)};
    for (int64_t k = 0; k < map.column_count && !pool->failed; k++) {
        latent->columns[k] = column_by_slot(&map.columns[k], model, pool);
        latent->enters[map.columns[k].predictor] = true;
    }
    latent->frozen = ZI_NEW(pool, bool, model->basis.size + terms->hyper_count);
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    memcpy(latent->frozen, model->basis.aliased, (size_t)model->basis.size);
out:
    zi_pool_free(&scratch);
    return status;
}

/* `rows` is a multiple of ZI_MAX_LANES. Pairs halve the additions and the stores. */
static void add_gathered(int rows, const int32_t *index, const double *u, double *target)
{
    typedef double pair __attribute__((vector_size(16), aligned(8)));
    for (int i = 0; i < rows; i += ZI_MAX_LANES)
#pragma GCC unroll 4
        for (int k = i; k < i + ZI_MAX_LANES; k += 2)
            *(pair *)(target + k) += (pair){u[index[k]], u[index[k + 1]]};
}

void zi_latent_add_product(const zi_latent *latent, int64_t block, int predictor, const double *u,
                           double *target)
{
    int rows = zi_padded(latent->model->blocks[block].count);
    for (const zi_z_column *column = latent->columns;
         column < latent->columns + latent->column_count; column++) {
        if (column->predictor != predictor)
            continue;
        const int32_t *index = column->index + block * ZI_BLOCK;
        if (column->value)
            for (int i = 0; i < rows; i++)
                target[i] += column->value[block * ZI_BLOCK + i] * u[index[i]];
        else
            add_gathered(rows, index, u, target);
    }
}

zi_rows zi_latent_rows(const zi_latent *latent, int64_t block, const double *working,
                       const double *u, const zi_count_table *table, zi_block_work *work)
{
    zi_rows rows = zi_block_rows(latent->model, block, working,
                                 latent->enters[ZI_DISPERSION] ? NULL : table, work);
    for (int predictor = 0; predictor < ZI_PREDICTORS; predictor++)
        if (rows.predictor[predictor] && latent->enters[predictor])
            zi_latent_add_product(latent, block, predictor, u, work->predictor[predictor]);
    return rows;
}

void zi_latent_add_gradient(const zi_latent *latent, int64_t block, int predictor, const double *v,
                            double *gradient)
{
    int rows = latent->model->blocks[block].count;
    for (const zi_z_column *column = latent->columns;
         column < latent->columns + latent->column_count; column++) {
        if (column->predictor != predictor)
            continue;
        const int32_t *index = column->index + block * ZI_BLOCK;
        if (column->value) {
            for (int i = 0; i < rows; i++)
                gradient[index[i]] += column->value[block * ZI_BLOCK + i] * v[i];
            continue;
        }
        /* Neighbouring rows share an effect, so each sum would wait for the one before. */
        int length = rows == ZI_BLOCK ? ZI_BLOCK / STREAMS : 0;
        for (int64_t i = 0; i < length; i++)
#pragma GCC unroll 8
            for (int64_t k = 0; k < ZI_BLOCK; k += ZI_BLOCK / STREAMS)
                gradient[index[k + i]] += v[k + i];
        for (int i = STREAMS * length; i < rows; i++)
            gradient[index[i]] += v[i];
    }
}

zic_status zi_precisions_init(zi_precisions *precisions, zi_pool *pool, const zi_terms *terms,
                              zic_error **error)
{
    *precisions = (zi_precisions){terms, ZI_NEW(pool, zi_precision, terms->count), NAN};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t t = 0; t < terms->count; t++)
        ZI_CHECK(zi_precision_init(&precisions->q[t], pool, &terms->terms[t], error));
    return ZIC_OK;
}

zic_status zi_precisions_update(zi_precisions *precisions, const double *hyper, bool slopes,
                                zic_error **error)
{
    const zi_terms *terms = precisions->terms;
    double log_det = 0;
    precisions->log_det = NAN;
    for (int64_t t = 0; t < terms->count; t++) {
        const zi_term *term = &terms->terms[t];
        ZI_CHECK(term->kind->precision(term, hyper + terms->first_hyper[t], slopes,
                                       &precisions->q[t], error));
        log_det += precisions->q[t].log_det;
    }
    precisions->log_det = isfinite(log_det) ? log_det : NAN;
    return ZIC_OK;
}

void zi_precisions_add_gradient(const zi_precisions *precisions, const double *u, double *gradient)
{
    const zi_terms *terms = precisions->terms;
    for (int64_t t = 0; t < terms->count; t++)
        zi_sparse_multiply(&terms->terms[t].pattern, precisions->q[t].values, -1,
                           u + terms->first_effect[t], gradient + terms->first_effect[t]);
}

double zi_precisions_log_density(const zi_precisions *precisions, const double *u,
                                 double *u_gradient, double *hyper_gradient)
{
    const zi_terms *terms = precisions->terms;
    double twice = precisions->log_det;
    for (int64_t t = 0; t < terms->count; t++) {
        const zi_pattern *pattern = &terms->terms[t].pattern;
        const zi_precision *q = &precisions->q[t];
        const double *own = u + terms->first_effect[t];
        twice -= zi_sparse_form(pattern, q->values, own, own);
        for (int64_t j = 0; hyper_gradient && j < terms->terms[t].hyper_count; j++)
            hyper_gradient[terms->first_hyper[t] + j] +=
                (q->log_det_slopes[j] -
                 zi_sparse_form(pattern, q->slopes + j * zi_pattern_entries(pattern), own, own)) /
                2;
    }
    if (u_gradient)
        zi_precisions_add_gradient(precisions, u, u_gradient);
    return twice / 2;
}
