/* Dense linear algebra on BLAS and LAPACKE. Matrices are column-major. */
#pragma once

#include "base/pool.h"

#include <math.h>

/* C = alpha op(A) op(B) + beta C, where op is 'N' or 'T' and C is m by n. A product with m n k up
 * to ZI_SERIAL_GEMM stays in cache. */
enum {
    ZI_SERIAL_GEMM = 262144
};
void zi_gemm(char op_a, char op_b, int64_t m, int64_t n, int64_t k, double alpha, const double *a,
             int64_t lda, const double *b, int64_t ldb, double beta, double *c, int64_t ldc);

/* The lower triangle of the n by n C gains alpha op(A) op(A)', where op(A) is n by k. With n up to
 * ZI_SERIAL_SYRK, C stays in cache. */
enum {
    ZI_SERIAL_SYRK = 96
};
void zi_syrk(char op, int64_t n, int64_t k, double alpha, const double *a, int64_t lda, double *c,
             int64_t ldc);

/* Replaces the lower triangle of A by L, with L L' = A. False unless A is positive definite. */
bool zi_cholesky(int64_t n, double *a);

/* The same for the top of columns that lie `lda` apart. */
bool zi_cholesky_within(int64_t n, double *a, int64_t lda);

/* x becomes op(L)^-1 x, for a lower triangular L. */
void zi_triangular_solve(char op, int64_t n, const double *l, int64_t ldl, double *x);

/* x becomes (L L')^-1 x. */
void zi_cholesky_solve(int64_t n, const double *l, double *x);

/* The n by n B becomes op(L) B for the side 'L', or B op(L) for 'R', for a lower triangular L. */
void zi_triangular_multiply(char side, char op, int64_t n, const double *l, double *b);

/* Replaces a lower triangular L by the lower triangle of L' L. */
void zi_triangular_square(int64_t n, double *l);

/* Inverts a non-singular lower triangle in place. */
void zi_triangular_invert(int64_t n, double *l, int64_t ldl);

/* L L' = A[order, order], pivoting until what remains of the diagonal is below `tolerance`.
 * Returns the rank. `work` holds 2 n doubles. */
int64_t zi_cholesky_pivoted(int64_t n, double *a, double tolerance, int32_t *order, double *work);

/* Replaces a symmetric A, read from its lower triangle, by its eigenvectors; values ascend. */
zic_status zi_symmetric_eigen(int64_t n, double *a, double *values, zic_error **error);

/* The values alone, which is faster. It overwrites A. */
zic_status zi_symmetric_eigenvalues(int64_t n, double *a, double *values, zic_error **error);

/* Makes the system A x = b give 0 in the `held` coordinates, by putting the identity's rows and
 * columns there. `held` and either array may be NULL. */
void zi_hold_coordinates(int64_t n, const bool *held, double *a, double *b);

/* Copies the lower triangle onto the upper. */
void zi_mirror_lower(int64_t n, double *a);

double zi_dot(int64_t n, const double *x, const double *y);

/* The largest absolute value; NaN if any is. */
double zi_largest(int64_t n, const double *x);

/* The first index from i on at which x is not 0, or n. Runs of zeros pass a cache line at a time.
 */
static inline int64_t zi_next_entry(const double *x, int64_t i, int64_t n)
{
    for (uint64_t bits[8]; i + 8 <= n && x[i] == 0; i += 8) {
        memcpy(bits, x + i, sizeof bits);
        if ((bits[1] | bits[2] | bits[3] | bits[4] | bits[5] | bits[6] | bits[7]) << 1)
            break;
    }
    while (i < n && x[i] == 0)
        i++;
    return i;
}

static inline void zi_axpy(int64_t n, double alpha, const double *x, double *y)
{
    for (int64_t i = 0; i < n; i++)
        y[i] += alpha * x[i];
}

static inline double zi_norm(int64_t n, const double *x)
{
    return sqrt(zi_dot(n, x, x));
}
