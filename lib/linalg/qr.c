#include "linalg/qr.h"

#include "linalg/blas_guard.h"
#include "linalg/dense.h"

#include <lapacke.h>

/* LAPACK's usual block size, for which its work space is sized. */
enum {
    PANEL = 32
};

zi_qr zi_qr_new(zi_pool *pool, int64_t rows, int64_t columns, const double *a, double tolerance)
{
    int64_t most = zi_min(rows, columns), size = (PANEL + 2) * (columns + 1);
    zi_qr qr = {.rows = rows,
                .q = zi_pool_copy(pool, a, rows * columns, sizeof *a),
                .l = ZI_NEW(pool, double, (most * most)),
                .order = ZI_NEW(pool, int32_t, columns),
                .rest = ZI_NEW(pool, double, (most * columns))};
    double *length = ZI_NEW(pool, double, columns), *tau = ZI_NEW(pool, double, most);
    double *work = ZI_NEW_RAW(pool, double, size);
    if (pool->failed)
        return qr;
    for (int64_t j = 0; j < columns; j++) {
        double *column = qr.q + j * rows;
        length[j] = zi_norm(rows, column);
        for (int64_t i = 0; i < rows; i++)
            column[i] = length[j] > 0 && isfinite(length[j]) ? column[i] / length[j] : 0;
    }
    if (most > 0)
        ZI_CALL_BLAS(LAPACKE_dgeqp3_work(LAPACK_COL_MAJOR, (int)rows, (int)columns, qr.q, (int)rows,
                                         qr.order, tau, work, (int)size));
    while (qr.rank < most && fabs(qr.q[qr.rank * (rows + 1)]) > tolerance)
        qr.rank++;
    for (int64_t j = 0; j < columns; j++) {
        qr.order[j] = most > 0 ? qr.order[j] - 1 : (int32_t)j;
        for (int64_t i = 0; i < zi_min(j + 1, qr.rank); i++) {
            double *entry =
                j < qr.rank ? &qr.l[i * qr.rank + j] : &qr.rest[(j - qr.rank) * qr.rank + i];
            *entry = qr.q[j * rows + i] * length[qr.order[j]];
        }
    }
    if (qr.rank > 0)
        ZI_CALL_BLAS(LAPACKE_dorgqr_work(LAPACK_COL_MAJOR, (int)rows, (int)qr.rank, (int)qr.rank,
                                         qr.q, (int)rows, tau, work, (int)size));
    return qr;
}

void zi_qr_rotate(zi_pool *pool, int64_t rows, int64_t columns, double *a, int64_t b_columns,
                  double *b)
{
    int64_t most = zi_min(rows, columns), size = (PANEL + 2) * (zi_max(columns, b_columns) + 1);
    double *tau = ZI_NEW(pool, double, most), *work = ZI_NEW_RAW(pool, double, size);
    if (pool->failed || most == 0)
        return;
    ZI_CALL_BLAS(LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, (int)rows, (int)columns, a, (int)rows, tau,
                                     work, (int)size));
    ZI_CALL_BLAS(LAPACKE_dormqr_work(LAPACK_COL_MAJOR, 'L', 'T', (int)rows, (int)b_columns,
                                     (int)most, a, (int)rows, tau, b, (int)rows, work, (int)size));
}
