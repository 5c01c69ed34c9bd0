/* The covariance of a term's effects before any data. */
#include "linalg/dense.h"
#include "terms/term.h"

zic_status zi_term_factorise(const zi_term *term, const double *hyper, zi_pool *pool,
                             zi_factor **factor, zic_error **error)
{
    zi_precision q;
    bool definite = false;
    ZI_CHECK(zi_precision_init(&q, pool, term, error));
    ZI_CHECK(zi_factor_new(pool, &term->pattern, &term->constraints, term->order, factor, error));
    ZI_CHECK(term->kind->precision(term, hyper, false, &q, error));
    if (!isnan(q.log_det))
        ZI_CHECK(zi_factor_update(*factor, q.values, &definite, error));
    if (!definite)
        return ZI_FAIL(error, ZIC_ERROR_NUMERIC, "%s has no variance at these hyperparameters",
                       term->label);
    return ZIC_OK;
}

/* The first `block` natural values are the standard deviations, and the rest correlations. */
static void covariance_of_group(const zi_term *term, const double *natural, double *covariance)
{
    for (int64_t h = 0; h < term->hyper_count; h++) {
        int64_t i = term->hypers[h].row, j = term->hypers[h].column;
        covariance[j * term->block + i] = covariance[i * term->block + j] =
            natural[i] * natural[j] * (i == j ? 1 : natural[h]);
    }
}

/* Multiplies each column by the matrix that gives the user's effects, and transposes. */
static void to_user_and_transpose(const zi_term *term, double *square)
{
    int64_t n = term->pattern.size;
    for (int64_t j = 0; j < n; j++)
        zi_term_to_user(term, square + j * n);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < j; i++) {
            double upper = square[j * n + i];
            square[j * n + i] = square[i * n + j];
            square[i * n + j] = upper;
        }
}

zic_status zi_term_covariance(const zi_term *term, const double *hyper, const double *natural,
                              double *covariance, zic_error **error)
{
    if (term->kind->free_covariance) {
        covariance_of_group(term, natural, covariance);
        return ZIC_OK;
    }
    zic_status status;
    zi_pool pool = {0};
    zi_factor *factor;
    int64_t n = term->pattern.size;
    ZI_TRY(zi_term_factorise(term, hyper, &pool, &factor, error));
    zi_fill(covariance, 0, n * n);
    for (int64_t j = 0; j < n; j++)
        covariance[j * n + j] = 1;
    zi_factor_solve(factor, n, covariance);
    to_user_and_transpose(term, covariance);
    to_user_and_transpose(term, covariance);
    zi_mirror_lower(n, covariance);
out:
    zi_pool_free(&pool);
    return status;
}
