#include "linalg/null_space.h"

#include "base/pool.h"
#include "linalg/blas_guard.h"

#include <lapacke.h>

zic_status zi_null_space(int64_t n, int64_t m, const double *constraints, double *basis,
                         zic_error **error)
{
    zi_pool pool = {0};
    double *q = ZI_NEW(&pool, double, n *n), *tau = ZI_NEW(&pool, double, n);
    double *work = ZI_NEW_RAW(&pool, double, n);
    zic_status status = ZI_POOL_STATUS(&pool, error);
    if (status == ZIC_OK) {
        int rows = (int)n, columns = (int)m;
        zi_copy(q, constraints, n * m);
        ZI_CALL_BLAS(
            LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, rows, columns, q, rows, tau, work, rows));
        ZI_CALL_BLAS(
            LAPACKE_dorgqr_work(LAPACK_COL_MAJOR, rows, rows, columns, q, rows, tau, work, rows));
        zi_copy(basis, q + n * m, n * (n - m));
    }
    zi_pool_free(&pool);
    return status;
}
