/* Every call into BLAS or LAPACK runs inside ZI_CALL_BLAS. It then stays on the calling thread
 * under any build of OpenBLAS, so that a fit's threads are those it was given, and its bits do not
 * depend on the machine's. Such calls must not nest. */
#pragma once

/* Leaving takes what entering returned, which is the thread's own OpenMP setting. */
int zi_blas_enter(void);
void zi_blas_leave(int openmp_threads);

#define ZI_CALL_BLAS(...)                                                                          \
    do {                                                                                           \
        int openmp_threads = zi_blas_enter();                                                      \
        __VA_ARGS__;                                                                               \
        zi_blas_leave(openmp_threads);                                                             \
    } while (0)
