/* The inside of a bootstrap. */
#pragma once

#include "variance/robust.h"

struct zic_bootstrap {
    zi_pool pool;
    zic_fit *fit; /* with the model's own errors */
    int32_t kind;
    int64_t replicates, clusters;
    int32_t *outcomes;
    double *estimates; /* infinite where an estimate diverged, and NaN where there is none */
};
