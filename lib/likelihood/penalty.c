#include "likelihood/penalty.h"

static const double slope_sd = 2.5, intercept_sd = 10;

void zi_penalty_init(zi_penalty *penalty, zi_pool *pool, const zi_problem *problem, double strength)
{
    int64_t n = problem->objective.size;
    *penalty = (zi_penalty){problem->objective, ZI_NEW(pool, double, n), ZI_NEW(pool, double, n)};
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
    for (int64_t j = 0; j < penalty->inner.size; j++)
        sum += penalty->precision[j] * (x[j] - penalty->centre[j]) * (x[j] - penalty->centre[j]);
    return sum / 2;
}

double zi_penalty_shrinkage(const zi_penalty *penalty, const double *factor, int64_t rank)
{
    int64_t n = penalty->inner.size;
    double trace = 0;
    for (const double *column = factor; column < factor + rank * n; column += n)
        for (int64_t j = 0; j < n; j++)
            trace += penalty->precision[j] * column[j] * column[j];
    return trace;
}

static zic_status evaluate(void *context, const double *x, int want, zi_derivatives *result,
                           zic_error **error)
{
    const zi_penalty *penalty = context;
    int64_t n = penalty->inner.size;
    ZI_CHECK(penalty->inner.evaluate(penalty->inner.context, x, want, result, error));
    result->value -= zi_penalty_value(penalty, x);
    for (int64_t j = 0; j < n; j++) {
        if (want >= ZI_WANT_GRADIENT)
            result->gradient[j] -= penalty->precision[j] * (x[j] - penalty->centre[j]);
        if (want >= ZI_WANT_INFORMATION)
            result->information[j * n + j] += penalty->precision[j];
    }
    return ZIC_OK;
}

zi_objective zi_penalty_objective(zi_penalty *penalty)
{
    zi_objective objective = penalty->inner;
    objective.context = penalty;
    objective.evaluate = evaluate;
    return objective;
}
