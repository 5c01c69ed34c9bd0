/* The p-value of a statistic, by simulation from a null model. */
#pragma once

#include "result/fit.h"

typedef struct {
    const zic_fit *null;
    const zic_design *rows; /* the null's design, expanded */
    uint64_t seed;
    int64_t replicates; /* the most */
    /* Large values speak against the null. Threads call it at once. */
    zic_status (*statistic)(const void *context, const zic_design *sample, zi_team *team,
                            double *value, zic_error **error);
    const void *context;
    /* If positive: a statistic that exceeds twice the largest so far by this much is beyond reach.
     */
    double margin;
} zi_null_simulation;

typedef struct {
    double p;
    int64_t drawn;
    bool beyond; /* the simulation stopped early, and `p` is the least that it could have given */
    double z;    /* the statistic, standardised by the mean and SD of those drawn */
} zi_simulated_p;

zic_status zi_simulate_p(const zi_null_simulation *simulation, zi_team *team, zi_simulated_p *found,
                         zic_error **error);
