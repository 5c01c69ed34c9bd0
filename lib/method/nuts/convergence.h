/* Whether chains have mixed, after Vehtari, Gelman, Simpson, Carpenter and Buerkner (2021). */
#pragma once

#include "base/pool.h"

/* NaN where the draws are constant or too few. */
typedef struct {
    double mean, sd, median, rhat, ess_bulk, ess_tail, mcse;
} zi_mixing;

/* Scratch for one thread. */
typedef struct {
    int64_t chains, draws;
    double *sorted; /* the draws last given, in ascending order */
    /* The rest is private. */
    int64_t half, padded;
    double *halves, *mapped, *means, *transform, *power, *scores;
    struct zi_ranked *ranked;
} zi_convergence;

/* The caller checks the pool. */
void zi_convergence_init(zi_convergence *convergence, zi_pool *pool, int64_t chains, int64_t draws);

/* `x` holds one chain after another. */
zi_mixing zi_convergence_assess(zi_convergence *convergence, const double *x);

/* The estimated Bayesian fraction of missing information of one chain's energies. */
double zi_energy_fraction(int64_t draws, const double *energy);
