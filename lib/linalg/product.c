#include "linalg/product.h"

#include "linalg/dense.h"

/* BLAS takes this many entries in the time of one from a list. */
enum {
    LIST_COST = 24
};

typedef struct {
    int64_t row, column;
    double value;
} entry;

double *zi_product(zi_pool *pool, char op, int64_t m, int64_t n, int64_t k, const double *a,
                   const double *b)
{
    double *c = ZI_NEW(pool, double, (m * n));
    int64_t size = m * k, count = 0, height = op == 'N' ? m : k;
    for (int64_t at = zi_next_entry(a, 0, size); at < size; at = zi_next_entry(a, at + 1, size))
        count++;
    if (c == NULL || count == 0)
        return c;
    if (LIST_COST * count > size) {
        zi_gemm(op, 'N', m, n, k, 1, a, height, b, k, 0, c, m);
        return c;
    }
    zi_pool scratch = {0};
    entry *entries = ZI_NEW_RAW(&scratch, entry, count), *end = entries;
    pool->failed |= scratch.failed;
    if (entries == NULL)
        return NULL;
    for (int64_t at = zi_next_entry(a, 0, size); at < size; at = zi_next_entry(a, at + 1, size))
        *end++ = op == 'N' ? (entry){at % height, at / height, a[at]}
                           : (entry){at / height, at % height, a[at]};
    for (int64_t j = 0; j < n; j++)
        for (const entry *e = entries; e < end; e++)
            c[j * m + e->row] += e->value * b[j * k + e->column];
    zi_pool_free(&scratch);
    return c;
}

zic_status zi_symmetric_function(int64_t n, double (*f)(double), double *a, zi_pool *pool,
                                 zic_error **error)
{
    double *u = zi_pool_copy(pool, a, n * n, sizeof *a), *scaled = ZI_NEW(pool, double, (n * n));
    double *values = ZI_NEW(pool, double, n);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_symmetric_eigen(n, u, values, error));
    for (int64_t k = 0; k < n; k++)
        zi_axpy(n, f(values[k]), u + k * n, scaled + k * n);
    zi_gemm('N', 'T', n, n, n, 1, scaled, n, u, n, 0, a, n);
    return ZIC_OK;
}
