#include "likelihood/penalty.h"

#include "density/link.h"

#include <math.h>

/* At strength 1, on standardised columns: the weak priors of Gelman and others (2008). */
static const double slope_sd = 2.5, intercept_sd = 10;

/* On the logit scale. One standard deviation of a covariate then seldom changes the odds of a
 * structural zero more than twelvefold. In tests/calibration/inflated.c a wider slope predicts
 * worse, and a narrower one fails to cover steep zero parts. */
static const double zero_slope_sd = 1.25, zero_intercept_sd = 2.5;

/* Beyond the first number of rows both widen with the root of the rows, up to the second. A large
 * sample can show a steep zero part that concerns only a small share of it. */
static const double widening_from = 200, widening_to = 5000;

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

void zi_penalty_stabilise(zi_penalty *penalty, const zi_problem *problem)
{
    const zi_standardised_part *zero = &problem->basis->parts[ZI_ZERO];
    const zi_totals *totals = problem->totals;
    int32_t link = problem->kernel->law.link;
    /* Links are matched by the distance between their quartiles. */
    double unit = (zi_link_predictor(link, 0.75) - zi_link_predictor(link, 0.25)) / (2 * log(3));
    unit *= sqrt(fmin(fmax(totals->weight, widening_from), widening_to) / widening_from);
    /* At the centre half of the zeros are structural, whatever the family and the other terms, so
     * that nested models have the same penalty. */
    double level = zi_link_predictor(link, totals->zeros / totals->weight / 2);
    zi_problem_set_constant(problem, ZI_ZERO, level - totals->offset[ZI_ZERO] / totals->weight,
                            penalty->centre);
    for (int64_t j = 0; j < zero->width; j++) {
        double sd = unit * (j == 0 && zero->has_intercept ? zero_intercept_sd : zero_slope_sd);
        penalty->precision[zero->first + j] = 1 / (sd * sd);
    }
    penalty->stabilises = true;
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
