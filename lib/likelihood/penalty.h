/* Ridge penalties, as a wrapper of an objective. */
#pragma once

#include "likelihood/problem.h"
#include "linalg/covariance.h"
#include "optimise/penalised.h"

typedef struct {
    zi_penalised penalised;
    double *precision, *centre;
    bool stabilises; /* after zi_penalty_stabilise */
} zi_penalty;

/* That of zic_spec_set_penalty. The caller checks the pool. */
void zi_penalty_init(zi_penalty *penalty, zi_pool *pool, const zi_problem *problem,
                     double strength);

/* Puts the penalty of the default estimator on the zero part. Some count must be 0. */
void zi_penalty_stabilise(zi_penalty *penalty, const zi_problem *problem);

/* What is taken from the log-likelihood at `x`. */
double zi_penalty_value(const zi_penalty *penalty, const double *x);

/* tr(V P), the degrees of freedom that the penalty takes away, where V is the inverse of the
 * penalised information. */
double zi_penalty_shrinkage(const zi_penalty *penalty, const zi_covariance *v);

zi_objective zi_penalty_objective(zi_penalty *penalty);
