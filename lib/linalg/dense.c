#include "linalg/dense.h"

#include "linalg/blas_guard.h"

#include <lapacke.h>

/* The Fortran names, since in a host that has loaded GSL the cblas_ ones bind to its slow BLAS. */
void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);
void dsyrk_(const char *, const char *, const int *, const int *, const double *, const double *,
            const int *, const double *, double *, const int *);
void dtrmm_(const char *, const char *, const char *, const char *, const int *, const int *,
            const double *, const double *, const int *, double *, const int *);
char *openblas_get_corename(void);

const char *zic_blas_kernel(void)
{
    return openblas_get_corename();
}

#define INT(x) (&(int){(int)(x)})

void zi_gemm(char op_a, char op_b, int64_t m, int64_t n, int64_t k, double alpha, const double *a,
             int64_t lda, const double *b, int64_t ldb, double beta, double *c, int64_t ldc)
{
    if (m > 0 && n > 0)
        ZI_CALL_BLAS(dgemm_(&op_a, &op_b, INT(m), INT(n), INT(k), &alpha, a, INT(zi_max(lda, 1)), b,
                            INT(zi_max(ldb, 1)), &beta, c, INT(ldc)));
}

void zi_syrk(char op, int64_t n, int64_t k, double alpha, const double *a, int64_t lda, double *c,
             int64_t ldc)
{
    if (n > 0 && k > 0)
        ZI_CALL_BLAS(
            dsyrk_("L", &op, INT(n), INT(k), &alpha, a, INT(lda), &(double){1}, c, INT(ldc)));
}

bool zi_cholesky(int64_t n, double *a)
{
    return zi_cholesky_within(n, a, n);
}

bool zi_cholesky_within(int64_t n, double *a, int64_t lda)
{
    int failure = 0;
    if (n > 0)
        ZI_CALL_BLAS(failure = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (int)n, a, (int)lda));
    if (failure)
        return false;
    /* OpenBLAS lets NaN through. */
    for (int64_t j = 0; j < n; j++)
        if (!isfinite(a[j * lda + j]))
            return false;
    return true;
}

/* Loops, as dtrsv's lock and buffer cost more than the small solves that fits repeat. */
void zi_triangular_solve(char op, int64_t n, const double *l, int64_t ldl, double *x)
{
    for (int64_t step = 0; step < n; step++) {
        int64_t j = op == 'N' ? step : n - 1 - step;
        const double *diagonal = l + j * ldl + j;
        if (op == 'N') {
            x[j] /= *diagonal;
            zi_axpy(n - j - 1, -x[j], diagonal + 1, x + j + 1);
        } else {
            x[j] = (x[j] - zi_dot(n - j - 1, diagonal + 1, x + j + 1)) / *diagonal;
        }
    }
}

void zi_cholesky_solve(int64_t n, const double *l, double *x)
{
    zi_triangular_solve('N', n, l, n, x);
    zi_triangular_solve('T', n, l, n, x);
}

void zi_triangular_multiply(char side, char op, int64_t n, const double *l, double *b)
{
    if (n > 0)
        ZI_CALL_BLAS(
            dtrmm_(&side, "L", &op, "N", INT(n), INT(n), &(double){1}, l, INT(n), b, INT(n)));
}

void zi_triangular_square(int64_t n, double *l)
{
    if (n > 0)
        ZI_CALL_BLAS(LAPACKE_dlauum_work(LAPACK_COL_MAJOR, 'L', (int)n, l, (int)n));
}

void zi_triangular_invert(int64_t n, double *l, int64_t ldl)
{
    if (n > 0)
        ZI_CALL_BLAS(LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'L', 'N', (int)n, l, (int)ldl));
}

int64_t zi_cholesky_pivoted(int64_t n, double *a, double tolerance, int32_t *order, double *work)
{
    if (n == 0)
        return 0;
    int rank = 0;
    ZI_CALL_BLAS(LAPACKE_dpstrf_work(LAPACK_COL_MAJOR, 'L', (int)n, a, (int)n, order, &rank,
                                     tolerance, work));
    for (int64_t j = 0; j < n; j++)
        order[j]--;
    /* LAPACK does not test the first pivot against the tolerance. */
    return rank > 0 && a[0] * a[0] <= tolerance ? 0 : rank;
}

enum {
    MOST_ROTATED = 64
};

/* The banded code only rotates, which suits a small matrix. With one more row, a lower triangle is
 * in band storage. */
static int find_eigenvectors(int n, double *a, double *values, double *work, int size)
{
    if (n > MOST_ROTATED)
        return LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'V', 'L', n, a, n, values, work, size);
    double *band = work + 3 * (int64_t)n;
    zi_copy(band, a, (int64_t)n * n);
    return LAPACKE_dsbev_work(LAPACK_COL_MAJOR, 'V', 'L', n, n - 1, band, n + 1, values, a, n,
                              work);
}

static zic_status decompose(bool vectors, int64_t n, double *a, double *values, zic_error **error)
{
    zi_pool pool = {0};
    int64_t size = (MOST_ROTATED + 4) * n;
    double *work = ZI_NEW_RAW(&pool, double, size);
    zic_status status = ZI_POOL_STATUS(&pool, error);
    int failure = 0;
    if (status == ZIC_OK && n > 0)
        ZI_CALL_BLAS(failure = vectors ? find_eigenvectors((int)n, a, values, work, (int)size)
                                       : LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'N', 'L', (int)n, a,
                                                            (int)n, values, work, (int)size));
    if (failure)
        status = ZI_FAIL(error, ZIC_ERROR_NUMERIC, "a matrix has no finite eigenvalues");
    zi_pool_free(&pool);
    return status;
}

zic_status zi_symmetric_eigen(int64_t n, double *a, double *values, zic_error **error)
{
    return decompose(true, n, a, values, error);
}

zic_status zi_symmetric_eigenvalues(int64_t n, double *a, double *values, zic_error **error)
{
    return decompose(false, n, a, values, error);
}

void zi_hold_coordinates(int64_t n, const bool *held, double *a, double *b)
{
    for (int64_t j = 0; held && j < n; j++) {
        if (!held[j])
            continue;
        for (int64_t i = 0; a && i < n; i++)
            a[j * n + i] = a[i * n + j] = i == j;
        if (b)
            b[j] = 0;
    }
}

void zi_mirror_lower(int64_t n, double *a)
{
    enum {
        TILE = 32
    };
    for (int64_t top = 0; top < n; top += TILE)
        for (int64_t j = 0; j < zi_min(top + TILE, n); j++)
            for (int64_t i = zi_max(top, j + 1); i < zi_min(top + TILE, n); i++)
                a[i * n + j] = a[j * n + i];
}

double zi_dot(int64_t n, const double *x, const double *y)
{
    double sums[4] = {0};
    int64_t i = 0;
    for (; i + 4 <= n; i += 4)
        for (int k = 0; k < 4; k++)
            sums[k] += x[i + k] * y[i + k];
    for (; i < n; i++)
        sums[0] += x[i] * y[i];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

double zi_largest(int64_t n, const double *x)
{
    double largest = 0;
    for (int64_t i = 0; i < n; i++)
        if (fabs(x[i]) > largest || isnan(x[i]))
            largest = fabs(x[i]);
    return largest;
}
