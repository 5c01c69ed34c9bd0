/* One chain: a dispersed start, warm-up and draws. */
#pragma once

#include "method/nuts/transition.h"

typedef struct {
    int64_t warmup, draws, thin;
    double acceptance;
    uint64_t seed;
    const double *centre, *root; /* as for zi_metric_reset */
    /* Shared by the chains of a run, for its progress, and to end it early without an error. */
    _Atomic int64_t *finished;
    int64_t iterations;
    const atomic_bool *abandoned;
    /* Receives each draw that is kept. `made` counts a divergence in any skipped iteration too. */
    void (*record)(void *context, int64_t draw, const double *x, const zi_nuts *nuts,
                   const zi_transition *made);
    void *context;
} zi_chain_plan;

/* The draws depend on the plan and the chain's `number` alone. */
zic_status zi_chain_run(zi_nuts *nuts, const zi_chain_plan *plan, int64_t number,
                        zic_error **error);
