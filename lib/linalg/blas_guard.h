/* Every call into BLAS or LAPACK runs inside ZI_CALL_BLAS. It then stays
 * on the calling thread under any build of OpenBLAS, so that a fit's threads are those it was
 * given, and its bits do not depend on the machine's. Such calls must not nest. */
#pragma once

/* The OpenMP settings of the calling thread. */
typedef struct {
    int threads, levels;
} zi_blas_caller;

zi_blas_caller zi_blas_enter(void);
void zi_blas_leave(zi_blas_caller caller);

#define ZI_CALL_BLAS(...)                                                                          \
    do {                                                                                           \
        zi_blas_caller blas_caller = zi_blas_enter();                                              \
        __VA_ARGS__;                                                                               \
        zi_blas_leave(blas_caller);                                                                \
    } while (0)
