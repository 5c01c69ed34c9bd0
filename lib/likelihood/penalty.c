#include "likelihood/penalty.h"

/* At strength 1, on standardised columns: the weak priors of Gelman and others (2008). */
static const double slope_sd = 2.5, intercept_sd = 10;

static double log_density(const void *prior, const double *x, double *gradient,
                          const zi_information *information)
{
    const zi_penalty *penalty = prior;
    for (int64_t j = 0; j < penalty->penalised.likelihood.size; j++) {
        if (gradient)
            gradient[j] -= penalty->precision[j] * (x[j] - penalty->centre[j]);
        if (information)
            *zi_information_entry(information, j, j) += penalty->precision[j];
    }
    return -zi_penalty_value(penalty, x);
}

void zi_penalty_init(zi_penalty *penalty, zi_pool *pool, const zi_problem *problem, double strength)
{
    int64_t n = problem->objective.size;
    *penalty = (zi_penalty){{problem->objective, penalty, log_density},
                            ZI_NEW(pool, double, n),
                            ZI_NEW(pool, double, n)};
    if (pool->failed)
        return;
    /* Centred on the counts' own level, the penalty is free of an offset's units. */
    zi_problem_start(problem, penalty->centre);
    for (int predictor = 0; predictor < ZI_PREDICTORS; predictor++) {
        const zi_standardised_part *part = &problem->basis->parts[predictor];
        for (int64_t j = 0; j < part->width; j++) {
            double sd = j == 0 && part->has_intercept ? intercept_sd : slope_sd;
            penalty->precision[part->first + j] = strength / (sd * sd);
        }
    }
}

double zi_penalty_value(const zi_penalty *penalty, const double *x)
{
    double sum = 0;
    for (int64_t j = 0; j < penalty->penalised.likelihood.size; j++)
        sum += penalty->precision[j] * (x[j] - penalty->centre[j]) * (x[j] - penalty->centre[j]);
    return sum / 2;
}

double zi_penalty_shrinkage(const zi_penalty *penalty, const zi_covariance *v)
{
    double trace = 0;
    for (int64_t j = 0; j < v->size; j++)
        trace += penalty->precision[j] * zi_covariance_variance(v, j);
    return trace;
}

zi_objective zi_penalty_objective(zi_penalty *penalty)
{
    return zi_penalised_objective(&penalty->penalised);
}
