#include "criteria/psis.h"

#include <math.h>

/* The tail's length, the grid's and the threshold on k are those of Vehtari and others (2024). */
void zi_psis_init(zi_psis *psis, zi_pool *pool, int64_t draws)
{
    int64_t tail = (int64_t)ceil(fmin(0.2 * (double)draws, 3 * sqrt((double)draws)));
    int64_t candidates = tail + tail / 4 + 2, grid = 30 + (int64_t)sqrt((double)tail);
    *psis = (zi_psis){.isa = zi_isa_best(),
                      .draws = draws,
                      .tail = tail,
                      .most_candidates = candidates,
                      .grid = grid,
                      .loglik = ZI_NEW(pool, double, draws + ZI_MAX_LANES),
                      .used = ZI_NEW(pool, double, draws + ZI_MAX_LANES),
                      .candidates = ZI_NEW(pool, double, candidates + ZI_MAX_LANES),
                      .ratios = ZI_NEW(pool, double, candidates + ZI_MAX_LANES),
                      .excess = ZI_NEW(pool, double, tail + ZI_MAX_LANES),
                      .log_survival = ZI_NEW(pool, double, tail + ZI_MAX_LANES),
                      .theta = ZI_NEW(pool, double, grid + ZI_MAX_LANES),
                      .profile = ZI_NEW(pool, double, grid + ZI_MAX_LANES)};
    if (pool->failed)
        return;
    zi_fill(psis->used, 1, draws);
    for (int64_t i = 0; i < tail; i++)
        psis->log_survival[i] = log(((double)i + 0.5) / (double)tail);
}

void zi_psis_row(zi_psis *psis, const double *loglik, zi_row_posterior *posterior)
{
    zi_copy(psis->loglik, loglik, psis->draws);
    zi_fill(psis->loglik + psis->draws, loglik[0], ZI_MAX_LANES);
    ZI_ISA_SELECT(zi_psis_ops, psis->isa)->row(psis, posterior);
}

double zi_psis_threshold(int64_t draws)
{
    return fmin(1 - 1 / log10((double)draws), 0.7);
}
