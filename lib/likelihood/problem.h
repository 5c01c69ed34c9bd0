/* All that maximum likelihood needs to know of a model. Its rows may be anywhere. */
#pragma once

#include "likelihood/pass.h"

typedef struct {
    const zi_kernel *kernel;
    const zi_standardisation *basis;
    const zi_totals *totals;
    /* Its coordinates are the basis's, and then any hyperparameters. */
    zi_objective objective;
    int64_t rows;
    /* As zi_pass_subsample, on the objective's context. Optional. */
    void (*subsample)(void *context, int64_t stride);
} zi_problem;

/* The problem of rows in memory. */
zi_problem zi_pass_problem(zi_pass *pass);

/* Sets one part of `x` so that its predictor, less the offset, is `value` in every row. */
void zi_problem_set_constant(const zi_problem *problem, int predictor, double value, double *x);

/* A starting point without slopes, from the moments of the counts. Fills the basis's coordinates.
 */
void zi_problem_start(const zi_problem *problem, double *x);

/* The same with a given theta and share of structural zeros. Some count must be positive. */
void zi_problem_start_from(const zi_problem *problem, double theta, double pi, double *x);
