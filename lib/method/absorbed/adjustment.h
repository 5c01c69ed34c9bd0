/* Severini's (1998) modification of a profile log-likelihood. With few rows to a level the profile
 * score has a bias that grows with the levels, and this removes its leading term. For each level
 *
 *     A = log j / 2 - log I,
 *
 * where j is the observed information of its effect, and I the covariance of its score with that at
 * an anchor near the maximum. For a binomial or a truncated Poisson, I is constant and the sum is
 * close to the conditional likelihood; for a negative binomial it is close to Cox and Reid's. */
#pragma once

#include "method/absorbed/profile.h"

/* One part's rows, by slot. With s the score in that part, a row's share of I is
 * weight (s(high) - s(low)) + zero_weight (s(0) - s(low)). */
typedef struct {
    double *low, *high, *weight, *zero_weight;
    /* The derivatives of its shares of j and I in each predictor that they depend on. */
    double *j_slopes[ZI_PREDICTORS], *i_slopes[ZI_PREDICTORS];
} zi_adjusted_part;

typedef struct {
    zi_profile_likelihood *profile;
    zi_adjusted_part parts[ZI_ZERO + 1];
    /* By level. */
    double *share; /* what multiplies its A */
    double *j, *i, *gradient;
} zi_adjustment;

/* Whether a model has an adjustment that can matter. */
bool zi_adjustment_applies(const zi_absorbed_rows *rows);

/* Whether it has kinks and jumps, as where an inflated zero part's levels reach their limit. */
bool zi_adjustment_is_rough(const zi_absorbed_rows *rows);

/* The caller checks the pool. */
void zi_adjustment_init(zi_adjustment *self, zi_profile_likelihood *profile, bool sampled,
                        zi_pool *pool);

/* Makes the profile's present point the anchor. */
zic_status zi_adjustment_anchor(zi_adjustment *self, zic_error **error);

/* The sum of A at the profile's present point, and its gradient along the profile. */
zic_status zi_adjustment_evaluate(zi_adjustment *self, double *value, double *gradient,
                                  zic_error **error);
