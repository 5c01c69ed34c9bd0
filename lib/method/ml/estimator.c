#include "method/ml/estimator.h"

#include <math.h>

/* A cliff rests on a few rows. In a larger sample a large error more often means that most rows
 * have almost no inflation, which is vague on the logit scale and harmless to predictions. So the
 * error allowed grows by 1 with this many rows, up to a limit at which no slope is known at all.
 * tests/calibration/inflated.c measures the result. */
static const double rows_per_unit_error = 200, most_error = 5;

bool zi_has_ambiguous_zeros(const zi_problem *problem)
{
    return problem->kernel->law.zeros == ZIC_ZEROS_INFLATED && problem->totals->zeros > 0 &&
           problem->totals->y > 0;
}

int64_t zi_zero_slopes(const zi_problem *problem)
{
    const zi_standardised_part *zero = &problem->basis->parts[ZI_ZERO];
    int64_t slopes = 0;
    for (int64_t j = zero->has_intercept; j < zero->width; j++)
        slopes += !problem->basis->aliased[zero->first + j];
    return slopes;
}

double zi_zero_part_error(const zi_boundary_analysis *analysis, const zi_problem *problem)
{
    const zi_standardised_part *zero = &problem->basis->parts[ZI_ZERO];
    if (analysis->outcome == ZIC_OUTCOME_NOT_CONVERGED)
        return INFINITY;
    for (int64_t j = zero->first; j < zero->first + zero->width; j++)
        if (analysis->flags[j] == ZIC_FLAG_BOUNDARY || analysis->flags[j] == ZIC_FLAG_SEPARATED)
            return INFINITY;
    double variance = 0;
    for (int64_t j = zero->first; j < zero->first + zero->dense; j++)
        variance = fmax(variance, zi_covariance_variance(&analysis->covariance, j));
    return sqrt(variance);
}

bool zi_may_stabilise(const zic_spec *spec, const zi_problem *problem)
{
    return spec->estimator == ZI_ESTIMATOR_AUTO && zi_has_ambiguous_zeros(problem) &&
           zi_zero_slopes(problem) > 0;
}

bool zi_must_stabilise(const zic_spec *spec, const zi_boundary_analysis *analysis,
                       const zi_problem *problem)
{
    double allowed = fmin(problem->totals->weight / rows_per_unit_error, most_error);
    return zi_may_stabilise(spec, problem) &&
           zi_zero_part_error(analysis, problem) > fmax(allowed, ZI_WELL_DETERMINED_ERROR);
}

void zi_estimator_penalty(zi_penalty *penalty, zi_pool *pool, const zi_problem *problem,
                          const zic_spec *spec)
{
    zi_penalty_init(penalty, pool, problem, spec->penalty);
    if (!pool->failed && spec->estimator == ZI_ESTIMATOR_STABILISED &&
        zi_has_ambiguous_zeros(problem))
        zi_penalty_stabilise(penalty, problem);
}
