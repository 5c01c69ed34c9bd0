/* Replicates of a model's predictors, from which responses are drawn. */
#pragma once

#include "predict/nodes.h"
#include "result/gaussian_draws.h"

/* Takes a block whose predictors are a replicate's, and that block's own random numbers. */
typedef void (*zi_replicate_visit)(void *context, zi_predictors *block, zi_random *random,
                                   int64_t task);

typedef struct {
    zi_prediction_pass pass;
    /* The rest is private. */
    int32_t groups;
    uint64_t seed;
    zi_gaussian_draws *gaussian;
    zi_effect_sampler *sampler; /* NULL where each replicate needs its own */
    double *parameters, *hyper, *effects, *shifts[ZI_DESIGN_PARTS];
    zi_replicate_visit visit;
    void *context;
} zi_simulator;

/* `options` are those of its pass. Free that pass even after a failure. */
zic_status zi_simulator_init(zi_simulator *simulator, const zic_prediction *prediction,
                             unsigned options, zic_error **error);

/* Takes one simulated count, from one of the pass's tasks. */
typedef void (*zi_count_sink)(void *context, int64_t task, double y, double weight);

/* Draws a replicate of the observed rows, with as many counts for each as its frequency. */
zic_status zi_simulator_run_weighted(zi_simulator *simulator, int64_t replicate, zi_count_sink sink,
                                     void *context, zic_error **error);
