/* Grouped effects: each level of a factor has `width` effects with covariance L L', and the index
 * of its k-th is level * width + k.
 *
 * For a posterior the hyperparameters are the log standard deviations, then the atanh of canonical
 * partial correlations, column by column. For a maximum they are the entries of L in that order,
 * each row over its covariate's size and of either sign. A variance of 0 or a correlation of 1 is
 * then an ordinary stationary point, which Newton's method reaches at its usual rate.
 *
 * For a maximum, the covariates of one part are also made orthogonal, so that nothing depends on
 * the origin of a slope. For a posterior they are only centred, so that the slopes, and their
 * priors, stay the user's. The term's effects and L belong to the changed covariates; the user's
 * effects are M times them. */
#pragma once

#include "terms/terms.h"

/* A grouped term's `data`. */
typedef struct {
    int32_t width, levels;
    const char *factor, **labels;
    /* By effect. `scale` is 1 over the covariate's root mean square. */
    const char **names;
    int64_t *parts;
    double *scale;
    double *mix; /* M, unit upper triangular and column-major; NULL for the identity */
} zi_grouped;

extern const zi_term_kind zi_grouped_kind;

/* zi_term_kind's `find_limits`. */
void zi_grouped_find_limits(const zi_term *term, zi_limits *limits, zi_pool *pool);

/* Effect k's covariate in a row, after mixing. */
double zi_grouped_covariate(const zi_grouped *self, const zi_latent_effect *effects, int k,
                            int64_t row);

/* Sets `scale` and `mix`. */
zic_status zi_grouped_standardise(zi_grouped *self, int coordinates, zi_pool *pool,
                                  const zi_latent_statement *statement, const zic_design *design,
                                  zic_error **error);
