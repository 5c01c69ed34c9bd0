/* The p-value of a statistic, by simulation from a null model. */
#pragma once

#include "fit/fit.h"

typedef struct {
    const zic_fit *null;
    const zic_design *rows; /* the null's design, expanded */
    uint64_t seed;
    int64_t replicates; /* the most */
    /* Large values speak against the null. Threads call it at once. */
    zic_status (*statistic)(const void *context, const zic_design *sample, zi_team *team,
                            double *value, zic_error **error);
    const void *context;
} zi_null_simulation;

/* `drawn` receives the number of samples behind `p`. */
zic_status zi_simulate_p(const zi_null_simulation *simulation, zi_team *team, double *p,
                         double *drawn, zic_error **error);
