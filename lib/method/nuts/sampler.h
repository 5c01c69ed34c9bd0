/* Runs the chains of a posterior, and gathers their draws. */
#pragma once

#include "method/nuts/target.h"
#include "result/posterior.h"

#include <zicount/posterior.h>

/* Draw d of chain c has the number c * draws + d, below `total`. */
typedef struct {
    const zi_bayes_options *given;
    uint64_t seed;
    zi_bayes_options options; /* as run, with the defaults filled in */
    int64_t total, evaluations;
    double *x;       /* the prior's coordinates, for each draw */
    double *sampler; /* `total` for each ZIC_SAMPLER value */
    /* The effects of the `full_count` draws whose numbers are multiples of `stride`, which is 1
     * unless that would take too much memory. */
    int64_t stride, full_count;
    float *effects;
} zi_sample;

zic_status zi_sample_posterior(zi_sample *sample, zi_pool *pool, const zi_nuts_target *target,
                               const zi_bayes_options *options, uint64_t seed, zi_team *team,
                               zic_error **error);

/* Whether the chains' length was left open, and a longer run would be cheap. */
bool zi_sample_may_lengthen(const zi_sample *sample, const zi_nuts_target *target);

/* Replaces the draws by as many from longer, thinned chains. */
zic_status zi_sample_lengthen(zi_sample *sample, zi_pool *pool, const zi_nuts_target *target,
                              zi_team *team, zic_error **error);
