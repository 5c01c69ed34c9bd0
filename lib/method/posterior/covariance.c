#include "method/posterior/covariance.h"

#include "linalg/dense.h"

/* A parameter with less than this share of its variance unexplained by the others adds no rank. */
static const double least_pivot = 1e-14;

/* The correlations are factorised, so that units do not matter, and with pivots, as aliased
 * columns or few draws make them singular. */
zic_status zi_estimate_set_covariance(zi_estimate *estimate, zi_posterior_moments moments,
                                      double *loadings, zi_pool *pool, zic_error **error)
{
    int64_t n = estimate->size, length = moments.length;
    double *l = moments.covariance, *scale = ZI_NEW(pool, double, n);
    double *work = ZI_NEW(pool, double, 2 * n);
    int32_t *order = ZI_NEW(pool, int32_t, n);
    double *factor = estimate->covariance.dense = ZI_NEW(estimate->pool, double, n *n);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(ZI_POOL_STATUS(estimate->pool, error));
    for (int64_t j = 0; j < n; j++)
        scale[j] = l[j * n + j] > 0 ? 1 / sqrt(l[j * n + j]) : 0;
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = j; i < n; i++)
            l[j * n + i] *= scale[i] * scale[j];
    estimate->covariance.rank = zi_cholesky_pivoted(n, l, least_pivot, order, work);
    for (int64_t k = 0; k < estimate->covariance.rank; k++) {
        for (int64_t i = k; i < n; i++)
            factor[k * n + order[i]] = moments.sd[order[i]] * l[k * n + i];
        if (length == 0)
            continue;
        double *column = loadings + k * length, pivot = l[k * n + k];
        zi_axpy(length, scale[order[k]] / pivot, moments.cross + order[k] * length, column);
        for (int64_t j = 0; j < k; j++)
            zi_axpy(length, -l[j * n + k] / pivot, loadings + j * length, column);
    }
    return ZIC_OK;
}
