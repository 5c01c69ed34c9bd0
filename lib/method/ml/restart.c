#include "method/ml/restart.h"

#include "base/random.h"
#include "optimise/newton.h"

#include <math.h>

enum {
    EXTREMES = 2,
    CLIFFS_PER_SLOPE = 8,
    MOST_CLIFFS = 24,
    MOST_AXES = 6,
    SMALL_SAMPLE = 250,
    MEDIUM_SAMPLE = 1000,
    LARGE_SAMPLE = 10000
};

/* On a standardised column. */
static const double weak_se = 0.5;

bool zi_keep_better(zi_search *search, const zi_search *rival)
{
    double margin = 1e-7 + 1e-12 * fabs(rival->at.value);
    bool better = rival->at.value >
                  search->at.value + (rival->converged && !search->converged ? -margin : margin);
    if (better)
        zi_search_copy(search, rival);
    return better;
}

static bool is_flagged(const zi_boundary_analysis *inference, const zi_standardised_part *part)
{
    for (int64_t j = part->first; j < part->first + part->width; j++)
        if (inference->flags[j] == ZIC_FLAG_BOUNDARY || inference->flags[j] == ZIC_FLAG_SEPARATED)
            return true;
    return false;
}

/* Several maxima go with a zero part that the data hardly determine. */
bool zi_looks_weak(const zi_boundary_analysis *inference, const zi_problem *problem)
{
    const zi_standardised_part *zero = &problem->basis->parts[ZI_ZERO];
    if (problem->kernel->law.zeros != ZIC_ZEROS_INFLATED || problem->totals->zeros == 0 ||
        problem->totals->y == 0)
        return false;
    for (int64_t j = zero->first; j < zero->first + zero->dense; j++)
        if (zi_covariance_variance(&inference->covariance, j) > weak_se * weak_se)
            return true;
    return is_flagged(inference, zero) || inference->outcome == ZIC_OUTCOME_NOT_CONVERGED;
}

/* The zeros are either the family's, through a small theta, or structural, with a large one. */
static void start_at_extreme(const zi_problem *problem, bool structural, double *x)
{
    const zi_totals *totals = problem->totals;
    double pi = totals->zeros / totals->weight * (structural ? 0.95 : 0.05);
    zi_problem_start_from(problem, structural ? 30 : 0.3, pi, x);
}

/* Most rival maxima call every zero beyond some hyperplane structural, and few others. The k-th
 * start is a steep zero part that faces along an axis, or in a random direction after those. */
static void start_at_cliff(const zi_problem *problem, int64_t k, zi_random *random, double *x)
{
    const zi_standardised_part *zero = &problem->basis->parts[ZI_ZERO];
    int64_t first = zero->first + zero->has_intercept, slopes = zero->dense - zero->has_intercept;
    double steepness = 3 + 5 * zi_random_uniform(random), distance = 2 * zi_random_uniform(random);
    zi_problem_start_from(problem, 1, 0.05, x);
    zi_problem_set_constant(problem, ZI_ZERO, -steepness * distance, x);
    double *direction = x + first, length = 0;
    for (int64_t j = 0; j < slopes; j++) {
        direction[j] = k < 2 * slopes && slopes <= MOST_AXES ? (j == k / 2) * (k % 2 ? -1.0 : 1.0)
                                                             : zi_random_normal(random);
        direction[j] *= !problem->basis->aliased[first + j];
        length += direction[j] * direction[j];
    }
    for (int64_t j = 0; length > 0 && j < slopes; j++)
        direction[j] *= steepness / sqrt(length);
}

/* Rival maxima differ by a few rows, which matter less the more rows there are. */
static int64_t usual_count(const zi_problem *problem, int64_t slopes)
{
    double n = problem->totals->weight, share = pow(fmin(SMALL_SAMPLE / n, 1), 2);
    double cliffs = share * (double)zi_min(CLIFFS_PER_SLOPE * slopes, MOST_CLIFFS);
    return n > (slopes > 0 ? LARGE_SAMPLE : MEDIUM_SAMPLE) ? 0 : EXTREMES + (int64_t)cliffs;
}

zic_status zi_restart(zi_maximum *maximum, const zi_problem *problem, int most, zic_error **error)
{
    if (most == 0 || !zi_looks_weak(&maximum->inference, problem))
        return ZIC_OK;
    const zi_standardised_part *zero = &problem->basis->parts[ZI_ZERO];
    int64_t slopes = zero->dense - zero->has_intercept;
    int64_t count = most == ZI_USUAL_RESTARTS   ? usual_count(problem, slopes)
                    : most == ZI_FEWER_RESTARTS ? zi_min(usual_count(problem, slopes), 1)
                    : slopes > 0                ? most
                                                : zi_min(most, EXTREMES);
    zi_search *rival = &maximum->rival;
    zi_random random;
    zi_random_init(&random, 1, 0);
    bool moved = false;
    for (int64_t k = 0; k < count; k++) {
        if (k < EXTREMES)
            start_at_extreme(problem, k == 1, rival->x);
        else
            start_at_cliff(problem, k - EXTREMES, &random, rival->x);
        /* Only a start that promises a new maximum is followed to the end. */
        ZI_CHECK(zi_newton(rival, &problem->objective,
                           (zi_newton_options){.rough_gain = 1e-3, .most_iterations = 60}, error));
        double lead = rival->at.value - maximum->search.at.value;
        if (lead < -0.05 || (lead < 0 && lead > -3e-3 && maximum->search.converged))
            continue;
        ZI_CHECK(zi_newton(rival, &problem->objective, (zi_newton_options){0}, error));
        moved |= zi_keep_better(&maximum->search, rival);
    }
    if (!moved)
        return ZIC_OK;
    bool was_finite = maximum->inference.outcome != ZIC_OUTCOME_NOT_CONVERGED &&
                      !is_flagged(&maximum->inference, zero);
    ZI_CHECK(zi_analyse_boundary(&maximum->inference, problem, &maximum->search, error));
    if (was_finite && is_flagged(&maximum->inference, zero))
        maximum->inference.limits |= ZI_LIMIT_ABOVE_LOCAL;
    return ZIC_OK;
}
