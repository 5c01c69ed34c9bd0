/* Designs to simulate on: each observation needs a row, and a count, of its own. */
#pragma once

#include "result/fit.h"

/* Why the design cannot be expanded, to follow "as"; NULL if it can. */
const char *zi_design_cannot_expand(const zic_design *design);

/* The design's fitted rows, each as often as its frequency weight. The result lives in `pool`,
 * borrows from `design` and is not to be freed. */
zic_status zi_design_expand(const zic_design *design, zi_pool *pool, const zic_design **expanded,
                            zic_error **error);

/* An expanded design with counts simulated from `fit` in place of its own, on the same terms. */
zic_status zi_design_simulate(const zic_fit *fit, const zic_design *expanded, uint64_t seed,
                              int64_t replicate, zi_team *team, zi_pool *pool,
                              const zic_design **sample, zic_error **error);
