#include "terms/pencil.h"

#include "linalg/dense.h"

/* Up to this order the eigenvalues cost less than the sparse factorisations of one search. */
enum {
    LARGEST_DIAGONALISED = 600
};

/* An eigenvalue below this share of the largest is the rounding of a 0. */
static const double null_share = 1e-13;

/* One logarithm serves a run of factors, until their product passes this or its inverse. */
static const double largest_product = 1e100;

struct zi_pencil_work {
    zi_factor *factor;
    double *values;
};

zic_status zi_pencil_init(zi_pencil *pencil, zi_pool *pool, const zi_pattern *pattern,
                          const double *m, zic_error **error)
{
    *pencil = (zi_pencil){pattern, m};
    int64_t n = pattern->size;
    if (n > LARGEST_DIAGONALISED)
        return ZIC_OK;
    zic_status status;
    zi_pool scratch = {0};
    double *dense = ZI_NEW(&scratch, double, n *n);
    pencil->eigenvalues = ZI_NEW(pool, double, n);
    ZI_TRY(ZI_POOL_STATUS(&scratch, error));
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    for (int64_t j = 0; j < n; j++)
        for (int32_t k = pattern->start[j]; k < pattern->start[j + 1]; k++)
            dense[j * n + pattern->row[k]] = m[k];
    ZI_TRY(zi_symmetric_eigenvalues(n, dense, pencil->eigenvalues, error));
    for (int64_t j = 0; j < n; j++)
        if (pencil->eigenvalues[j] < null_share * pencil->eigenvalues[n - 1])
            pencil->eigenvalues[j] = 0;
out:
    zi_pool_free(&scratch);
    return status;
}

zic_status zi_pencil_new_work(const zi_pencil *pencil, zi_pool *pool, void **work,
                              zic_error **error)
{
    *work = NULL;
    if (pencil->eigenvalues)
        return ZIC_OK;
    zi_pencil_work *self = *work = ZI_NEW(pool, zi_pencil_work, 1);
    double *values = ZI_NEW(pool, double, zi_pattern_entries(pencil->pattern));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    self->values = values;
    return zi_factor_new(pool, pencil->pattern, NULL, NULL, &self->factor, error);
}

static void sum_eigenvalues(const zi_pencil *pencil, double s, double *log_det, double *slope)
{
    double sum = 0, product = 1, trace = 0;
    for (int64_t j = 0; j < pencil->pattern->size; j++) {
        product *= s + pencil->eigenvalues[j];
        trace += 1 / (s + pencil->eigenvalues[j]);
        if (product > largest_product || product < 1 / largest_product) {
            sum += log(product);
            product = 1;
        }
    }
    *log_det = sum + log(product);
    if (slope)
        *slope = s * trace;
}

zic_status zi_pencil_log_det(const zi_pencil *pencil, zi_pencil_work *work, double s,
                             double *log_det, double *slope, zic_error **error)
{
    if (pencil->eigenvalues) {
        sum_eigenvalues(pencil, s, log_det, slope);
        return ZIC_OK;
    }
    const zi_pattern *pattern = pencil->pattern;
    zi_copy(work->values, pencil->m, zi_pattern_entries(pattern));
    for (int64_t j = 0; j < pattern->size; j++)
        work->values[pattern->start[j]] += s;
    bool definite;
    ZI_CHECK(zi_factor_update(work->factor, work->values, &definite, error));
    *log_det = definite ? zi_factor_log_det(work->factor) : NAN;
    if (definite && slope) {
        ZI_CHECK(zi_factor_select_inverse(work->factor, work->values, error));
        *slope = 0;
        for (int64_t j = 0; j < pattern->size; j++)
            *slope += s * work->values[pattern->start[j]];
    }
    return ZIC_OK;
}
