/* One row's posterior from draws of its log-likelihood, with leave-one-out by Pareto-smoothed
 * importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry 2024). */
#pragma once

#include "criteria/pointwise.h"

/* Scratch for one thread. */
typedef struct {
    int64_t draws, tail, grid;
    const struct zi_psis_ops *ops;
    double *ratios, *largest, *excess, *log_survival, *smoothed, *theta, *profile;
} zi_psis;

/* The caller checks the pool. */
void zi_psis_init(zi_psis *psis, zi_pool *pool, int64_t draws);

/* Fills all but `plug_in`. */
void zi_psis_row(zi_psis *psis, const double *loglik, zi_row_posterior *posterior);

/* The Pareto k above which this many draws are too few. */
double zi_psis_threshold(int64_t draws);
