/* The weak ridge penalty of zic_spec_set_penalty, as a wrapper of an objective. */
#pragma once

#include "estimate/problem.h"

typedef struct {
    zi_objective inner;
    double *precision, *centre;
} zi_penalty;

/* The caller checks the pool. */
void zi_penalty_init(zi_penalty *penalty, zi_pool *pool, const zi_problem *problem,
                     double strength);

/* What is taken from the log-likelihood at `x`. */
double zi_penalty_value(const zi_penalty *penalty, const double *x);

zi_objective zi_penalty_objective(zi_penalty *penalty);
