/* The effects of absorbed factors as users see them. Each is its level's plus a shift, which is a
 * combination of the factors' means. */
#include "linalg/dense.h"
#include "result/absorbed.h"

const zi_absorbed_factor *zi_absorbed_find(const zi_absorbed *absorbed, int64_t *index)
{
    const zi_absorbed_factor *factor = absorbed->factors;
    for (; *index >= factor->count; factor++)
        *index -= factor->count;
    return factor;
}

/* weights += multiple times the form that gives the mean of a factor's finite levels. */
static void add_mean(const zi_absorbed *absorbed, const zi_absorbed_factor *factor, double multiple,
                     double *weights)
{
    int32_t end = factor->first + factor->count, finite = 0;
    for (int32_t level = factor->first; level < end; level++)
        finite += absorbed->states[level] == ZI_LEVEL_FINITE;
    for (int32_t level = factor->first; level < end; level++)
        if (absorbed->states[level] == ZI_LEVEL_FINITE)
            weights[level] += multiple / finite;
}

static void find_shift(const zi_absorbed *absorbed, const zi_absorbed_factor *factor,
                       double *weights)
{
    zi_fill(weights, 0, absorbed->size);
    if (factor->place > 0)
        add_mean(absorbed, factor, -1, weights);
    for (int64_t f = 0; factor->place == 0 && f < absorbed->factor_count; f++)
        if (absorbed->factors[f].part == factor->part && absorbed->factors[f].place > 0)
            add_mean(absorbed, &absorbed->factors[f], 1, weights);
}

typedef struct {
    const zi_schur_inverse *inverse;
    double *solved, *work, *shift_slopes, *slopes, *loadings;
} errors;

static void find_errors(const zic_fit *fit, const zi_absorbed_factor *factor, const double *shift,
                        const errors *self, double *se)
{
    const zi_absorbed *absorbed = fit->absorbed;
    int64_t n = fit->size;
    zi_schur_inverse_multiply(self->inverse, shift, self->work, self->solved);
    double shift_variance = zi_dot(absorbed->size, shift, self->solved);
    zi_fill(self->shift_slopes, 0, n);
    for (int32_t level = 0; level < absorbed->size; level++)
        zi_axpy(n, shift[level], absorbed->slopes + level * n, self->shift_slopes);
    for (int32_t k = 0; k < factor->count; k++) {
        int32_t level = factor->first + k;
        zi_copy(self->slopes, self->shift_slopes, n);
        zi_axpy(n, 1, absorbed->slopes + level * n, self->slopes);
        zi_covariance_loadings(&fit->covariance, n, self->slopes, self->loadings);
        double own = self->inverse->variance[level] + 2 * self->solved[level] + shift_variance;
        se[k] = absorbed->states[level] != ZI_LEVEL_FINITE
                    ? NAN
                    : hypot(zi_norm(fit->covariance.rank, self->loadings),
                            absorbed->error_scale[factor->part] * sqrt(own < 0 ? 0 : own));
    }
}

static void find_estimates(const zi_absorbed *absorbed, const zi_absorbed_factor *factor,
                           const double *shift, double *estimate)
{
    double moved = zi_dot(absorbed->size, shift, absorbed->effects);
    for (int32_t k = 0; k < factor->count; k++) {
        int32_t state = absorbed->states[factor->first + k];
        estimate[k] = state == ZI_LEVEL_FINITE  ? absorbed->effects[factor->first + k] + moved
                      : state == ZI_LEVEL_EMPTY ? NAN
                                                : copysign(INFINITY, state);
    }
}

zic_status zi_absorbed_report(const zic_fit *fit, double *estimate, double *se, zic_error **error)
{
    const zi_absorbed *absorbed = fit->absorbed;
    zi_pool pool = {0};
    double *shift = ZI_NEW(&pool, double, absorbed->size);
    errors self = {0};
    if (se)
        self = (errors){zi_schur_inverse_new(&pool, &absorbed->information),
                        ZI_NEW(&pool, double, absorbed->size),
                        ZI_NEW(&pool, double, absorbed->size),
                        ZI_NEW(&pool, double, fit->size),
                        ZI_NEW(&pool, double, fit->size),
                        ZI_NEW(&pool, double, fit->covariance.rank)};
    for (int64_t f = 0, at = 0; f < absorbed->factor_count && !pool.failed; f++) {
        const zi_absorbed_factor *factor = &absorbed->factors[f];
        find_shift(absorbed, factor, shift);
        if (estimate)
            find_estimates(absorbed, factor, shift, estimate + at);
        if (se)
            find_errors(fit, factor, shift, &self, se + at);
        at += factor->count;
    }
    zic_status status = ZI_POOL_STATUS(&pool, error);
    zi_pool_free(&pool);
    return status;
}
