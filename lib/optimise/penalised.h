/* An objective plus a log prior: a ridge penalty, or the priors of a posterior. */
#pragma once

#include "optimise/objective.h"

typedef struct {
    zi_objective likelihood;
    const void *prior;
    /* Returns the log density, and adds its gradient and minus its Hessian to those that are not
     * NULL. */
    double (*log_density)(const void *prior, const double *x, double *gradient,
                          const zi_information *information);
} zi_penalised;

/* It borrows `penalised`. */
zi_objective zi_penalised_objective(zi_penalised *penalised);
