/* The profile log-likelihood of the coefficients b: the maximum over the absorbed effects u. With
 * the sums of level_sums.h and A the information of b given u, its information is A - C' H^-1 C,
 * and du / db = -H^-1 C. Time and memory are linear in the rows and the levels. */
#pragma once

#include "likelihood/problem.h"
#include "method/absorbed/level_sums.h"

typedef struct {
    const zi_absorbed_rows *rows;
    zi_team *team;
    /* The last point that had a value, with the effects that are best there. */
    double *x, *effects;
    zi_derivatives at;
    zi_level_sums sums;
    bool settled; /* the effects reached their maximum there */
    int64_t sweeps, joint_steps;

    /* The rest is private. */
    bool has_point;
    double scale; /* a row's information, if that is below 1 */
    zi_block_work *work;
    zi_count_table table;
    double *step, *x_step, *base, *x_base, *kept, *x_kept, *product, *factor;
    zi_lanes *weights;
} zi_profile_likelihood;

/* The caller checks the pool. */
void zi_profile_likelihood_init(zi_profile_likelihood *self, const zi_absorbed_rows *rows,
                                zi_team *team, zi_pool *pool);

/* From a cold start, moves b and u together for as long as Newton's steps serve. That costs one
 * sweep for a step, where the profile costs several. */
zic_status zi_profile_likelihood_approach(zi_profile_likelihood *self, zic_error **error);

/* Moves to x. The value is minus infinity, and nothing has moved, if the likelihood overflows. */
zic_status zi_profile_likelihood_move(zi_profile_likelihood *self, const double *x, double *value,
                                      zic_error **error);

zi_problem zi_profile_likelihood_problem(zi_profile_likelihood *self);
