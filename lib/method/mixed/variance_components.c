#include "method/mixed/variance_components.h"

#include "linalg/dense.h"
#include "result/fitted_latent.h"

/* With more groups the correction is under 2% of an interval, and the work grows as the cube. A
 * field counts its effects as groups. */
enum {
    MOST_GROUPS = 100,
    MOST_EFFECTS = 600
};

static bool has_few_effects(const zi_term *term)
{
    if (term->kind->free_covariance)
        return term->pattern.size <= MOST_GROUPS * term->block;
    return term->kind->field && term->pattern.size <= MOST_GROUPS;
}

/* S, the inverse of Q under the constraints; NULL if rounding leaves Q indefinite. */
static zic_status invert_precision(const zi_term *term, const zi_precision *q, zi_pool *pool,
                                   double **covariance, zic_error **error)
{
    zi_factor *factor;
    bool definite = false;
    int64_t n = term->pattern.size;
    *covariance = NULL;
    ZI_CHECK(zi_factor_new(pool, &term->pattern, &term->constraints, term->order, &factor, error));
    if (!isnan(q->log_det))
        ZI_CHECK(zi_factor_update(factor, q->values, &definite, error));
    if (!definite)
        return ZIC_OK;
    double *inverse = ZI_NEW(pool, double, (n * n));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t j = 0; j < n; j++)
        inverse[j * n + j] = 1;
    zi_factor_solve(factor, n, inverse);
    *covariance = inverse;
    return ZIC_OK;
}

/* Adds the components of a field from `first`, that of its variance. The slope of S is -S Q' S. A
 * hyperparameter at a limit stays there, unless it is the variance. */
static zic_status add_field(zi_variance_components *chosen, zi_pool *pool, const zic_fit *fit,
                            zi_variance_component first, zic_error **error)
{
    const zi_term *term = first.term;
    double *hyper =
        zi_pool_copy(pool, fit->latent->hyper + first.place, term->hyper_count, sizeof *hyper);
    int64_t n = term->pattern.size, flag = fit->first[ZI_PREDICTORS] + first.place;
    zi_precision q;
    double *covariance;
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_precision_init(&q, pool, term, error));
    /* Beside a variance of 0 the rest are arbitrary, and at a correlation of 1 no variance could be
     * ruled out. An infinite variance offsets a range of 0 on a coarse mesh, so both must stay. */
    bool vanished = fit->flags[flag] != ZIC_FLAG_NONE && hyper[0] < term->hypers[0].start;
    for (int64_t h = 1; vanished && h < term->hyper_count; h++)
        hyper[h] = term->hypers[h].start;
    ZI_CHECK(term->kind->precision(term, hyper, true, &q, error));
    ZI_CHECK(invert_precision(term, &q, pool, &covariance, error));
    for (int64_t h = 0; covariance && h < term->hyper_count; h++) {
        if (h > 0 && fit->flags[flag + h] != ZIC_FLAG_NONE)
            continue;
        double *half = ZI_NEW(pool, double, (n * n)), *slope = ZI_NEW(pool, double, (n * n));
        ZI_CHECK(ZI_POOL_STATUS(pool, error));
        for (int64_t j = 0; j < n; j++)
            zi_sparse_multiply(&term->pattern, q.slopes + h * zi_pattern_entries(&term->pattern),
                               h > 0 ? -1 : -exp(-2 * hyper[0]) / 2, covariance + j * n,
                               half + j * n);
        zi_gemm('N', 'N', n, n, n, 1, covariance, n, half, n, 0, slope, n);
        zi_variance_component *e = &chosen->list[chosen->count++];
        *e = first;
        e->hyper += h;
        e->place += h;
        e->at_limit = first.at_limit && fit->flags[flag] != ZIC_FLAG_NONE;
        e->covariance = covariance;
        e->slope = slope;
    }
    return ZIC_OK;
}

zic_status zi_variance_components_choose(zi_variance_components *chosen, zi_pool *pool,
                                         const zic_fit *fit, const zi_terms *terms,
                                         const zi_precision *q, const bool *confounded,
                                         zic_error **error)
{
    *chosen = (zi_variance_components){
        .effects = ZI_NEW_RAW(pool, int64_t, MOST_EFFECTS),
        .list = ZI_NEW_RAW(pool, zi_variance_component, terms->hyper_count)};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    /* Groups come first, so that no field takes their room. */
    for (int64_t k = 0; k < 2 * terms->count; k++) {
        int64_t t = k % terms->count, before = chosen->count;
        const zi_term *term = &terms->terms[t];
        if (term->kind->free_covariance != (k == t) || !has_few_effects(term) ||
            chosen->effect_count + term->pattern.size > MOST_EFFECTS)
            continue;
        zi_variance_component e = {term, term->hypers,          &q[t],
                                   t,    terms->first_hyper[t], chosen->effect_count};
        for (int64_t h = terms->first_hyper[t]; h < terms->first_hyper[t + 1]; h++)
            e.at_limit |=
                fit->flags[fit->first[ZI_PREDICTORS] + h] != ZIC_FLAG_NONE && !confounded[t];
        if (term->kind->field)
            ZI_CHECK(add_field(chosen, pool, fit, e, error));
        for (; !term->kind->field && e.place < terms->first_hyper[t + 1]; e.place++, e.hyper++)
            chosen->list[chosen->count++] = e;
        for (int64_t j = 0; chosen->count > before && j < term->pattern.size; j++)
            chosen->effects[chosen->effect_count++] = terms->first_effect[t] + j;
    }
    return ZIC_OK;
}

void zi_variance_component_apply(const zi_variance_component *e, int64_t effects, int64_t columns,
                                 const double *x, double *y)
{
    int64_t n = e->term->pattern.size;
    zi_fill(y, 0, effects * columns);
    if (e->slope) {
        zi_gemm('N', 'N', n, columns, n, 1, e->slope, n, x + e->first, effects, 0, y + e->first,
                effects);
        return;
    }
    for (int64_t k = 0; k < columns * effects; k += effects)
        for (int64_t g = k + e->first; g < k + e->first + n; g += e->term->block) {
            y[g + e->hyper->row] = x[g + e->hyper->column];
            y[g + e->hyper->column] = x[g + e->hyper->row];
        }
}

double zi_variance_component_trace(const zi_variance_component *e, int64_t effects,
                                   const double *matrix)
{
    int64_t n = e->term->pattern.size;
    const double *own = matrix + e->first * effects + e->first;
    double sum = 0;
    for (int64_t j = 0; e->slope && j < n; j++)
        sum += zi_dot(n, e->slope + j * n, own + j * effects);
    for (int64_t g = 0; !e->slope && g < n; g += e->term->block)
        sum += own[(g + e->hyper->row) * effects + g + e->hyper->column] *
               (zi_component_is_variance(e) ? 1 : 2);
    return sum;
}

void zi_variance_component_covary(const zi_variance_component *e, const double *x, double *y)
{
    int64_t n = e->term->pattern.size;
    if (e->covariance) {
        zi_gemm('N', 'N', n, 1, n, 1, e->covariance, n, x, n, 0, y, n);
        return;
    }
    zi_copy(y, x, n);
    e->term->kind->solve(e->term, e->q, y);
}
