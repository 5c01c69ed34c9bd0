/* Products with a matrix that may be nearly empty, as those of a factor with many levels are. */
#pragma once

#include "base/pool.h"

/* op(A) B, where op is 'N' or 'T', op(A) is m by k and B is k by n. NULL if the pool fails. */
double *zi_product(zi_pool *pool, char op, int64_t m, int64_t n, int64_t k, const double *a,
                   const double *b);

/* Replaces a symmetric A = U D U', read from its lower triangle, by all of U f(D) U'. */
zic_status zi_symmetric_function(int64_t n, double (*f)(double), double *a, zi_pool *pool,
                                 zic_error **error);
