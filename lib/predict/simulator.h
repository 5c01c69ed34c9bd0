/* Replicates of a model's predictors, from which responses are drawn. */
#pragma once

#include "predict/nodes.h"
#include "result/gaussian_draws.h"

/* Takes a block whose predictors are a replicate's, and that block's own random numbers. */
typedef void (*zi_replicate_visit)(void *context, zi_predictors *block, zi_random *random,
                                   int64_t task);

/* What each replicate draws from its distribution given the data. A posterior draws everything. */
typedef enum {
    ZI_DRAW_NOTHING,
    ZI_DRAW_EFFECTS, /* those that are kept */
    ZI_DRAW_EVERYTHING
} zi_draw_scope;

/* Its pass holds the terms that are averaged over, and a replicate adds all the others. */
typedef struct {
    zi_prediction_pass pass;
    double *hyper; /* a replicate's; NULL without latent terms */
    /* The rest is private. */
    zi_draw_scope scope;
    uint64_t seed;
    zi_gaussian_draws *gaussian;
    zi_mapping *mappings;
    zi_effect_sampler *sampler; /* NULL where each replicate needs its own */
    double *parameters, *effects, *shifts[ZI_DESIGN_PARTS];
    zi_replicate_visit visit;
    void *context;
} zi_simulator;

/* `needs` and `options` are those of its pass. Free that pass even after a failure. */
zic_status zi_simulator_init(zi_simulator *simulator, const zic_prediction *prediction,
                             zi_needs needs, unsigned options, zi_draw_scope scope,
                             zic_error **error);

/* Visits the blocks of one replicate, which depends only on the seed and its number. */
zic_status zi_simulator_run(zi_simulator *simulator, int64_t replicate, zi_replicate_visit visit,
                            void *context, zic_error **error);

/* Checks a caller's range of replicates against the length of its array. */
zic_status zi_check_replicates(int64_t rows, int64_t first, int64_t replicates, int64_t length,
                               zic_error **error);

/* Takes one simulated count, from one of the pass's tasks. */
typedef void (*zi_count_sink)(void *context, int64_t task, double y, double weight);

/* Draws a replicate of the observed rows, with as many counts for each as its frequency. */
zic_status zi_simulator_run_weighted(zi_simulator *simulator, int64_t replicate, zi_count_sink sink,
                                     void *context, zic_error **error);
