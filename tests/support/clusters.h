/* Simulated rows in groups, times, areas and places, for tests of posteriors. */
#pragma once

#include "support.h"

enum {
    CLUSTER_GROUPS = 12, /* `g`, whose levels are areas on a ring, and lie three in a `clan` */
    CLUSTER_TIMES = 5    /* `t` */
};

/* Row i is in the group i % CLUSTER_GROUPS, at the time i / CLUSTER_GROUPS % CLUSTER_TIMES. */
typedef struct {
    int64_t rows;
    double *y, *x, *g, *clan, *t, *east, *north, *trials, *w;
} clusters;

/* Inflated NB counts with a slope on x and an effect of g, and weights `w` of 1. */
clusters clusters_new(int64_t rows, uint64_t seed);
void clusters_free(clusters *data);

/* With the ring as its graph. `weight_kind` is a ZIC_WEIGHTS value for `w`. */
zic_design *clusters_design(const clusters *data, const char *formula, int32_t weight_kind);

/* A spec for the sampler, on one thread. `priors` ends with NULL, or is NULL. */
zic_spec *sampler_spec(int32_t family, int32_t zeros, int32_t chains, int32_t draws,
                       const char *const *priors);

/* Frees the spec and the design. */
zic_fit *sampled_fit(zic_spec *spec, zic_design *design);
