/* One row's posterior from draws of its log-likelihood, with leave-one-out by Pareto-smoothed
 * importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry 2024). */
#pragma once

#include "criteria/pointwise.h"
#include "simd/isa.h"

/* Scratch for one thread. */
typedef struct {
    int isa;
    int64_t draws, tail, most_candidates, grid;
    double *loglik, *used;                /* by draw; `used` is 0 in the padding */
    double *candidates, *ratios, *excess; /* from the largest ratio down */
    double *log_survival, *theta, *profile;
} zi_psis;

/* The caller checks the pool. */
void zi_psis_init(zi_psis *psis, zi_pool *pool, int64_t draws);

/* Fills all but `plug_in`. */
void zi_psis_row(zi_psis *psis, const double *loglik, zi_row_posterior *posterior);

/* The Pareto k above which this many draws are too few. */
double zi_psis_threshold(int64_t draws);

/* The part that is compiled for each instruction set. It reads psis->loglik. */
typedef struct {
    void (*row)(zi_psis *psis, zi_row_posterior *posterior);
} zi_psis_ops;

ZI_ISA_DECLARE(zi_psis_ops, zi_psis_ops);
