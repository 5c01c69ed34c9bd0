#include "method/ml/restart.h"

#include "method/ml/estimator.h"
#include "optimise/newton.h"

#include <math.h>

/* Rival maxima differ by a few rows, which matter less the more rows there are. Cliffs are sought
 * in full up to the small sample, and ever less beyond it. The extreme starts are tried up to the
 * medium one, or to the large one where slopes or latent effects compete for the zeros.
 * bench/small_samples.R measures how often these find the highest maximum known. */
enum {
    SMALL_SAMPLE = 250,
    MEDIUM_SAMPLE = 1000,
    LARGE_SAMPLE = 10000,
    CLIFFS_PER_SLOPE = 8,
    MOST_CLIFFS = 24,
    MOST_AXES = 6 /* with more slopes, the axes alone would use up the cliffs */
};

/* Theta, and the share of the zeros that are structural, at the extremes and at a cliff. */
static const double small_theta = 0.3, large_theta = 30, few_structural = 0.05;

/* A cliff's slope on standardised columns, and its distance from their centre. */
static const double least_steepness = 3, most_steepness = 8, most_distance = 2;

/* A start is first followed roughly, which is enough to tell where it leads. */
static const zi_newton_options rough_climb = {.rough_gain = 1e-3, .most_iterations = 60};

/* A rough climb that ends this far below the best will not overtake it. One that ends just below,
 * within a few times its own accuracy, has found the same maximum. */
static const double hopeless_gap = 0.05, same_maximum_gap = 3e-3;

/* Two log-likelihoods tie within the accuracy of a search, and the rounding of a long sum. */
static const double absolute_tie = 1e-7, relative_tie = 1e-12;

bool zi_keep_better(zi_search *search, const zi_search *rival)
{
    double margin = absolute_tie + relative_tie * fabs(rival->at.value);
    bool better = rival->at.value >
                  search->at.value + (rival->converged && !search->converged ? -margin : margin);
    if (better)
        zi_search_copy(search, rival);
    return better;
}

static int64_t dense_slopes(const zi_problem *problem)
{
    const zi_standardised_part *zero = &problem->basis->parts[ZI_ZERO];
    return zero->dense - zero->has_intercept;
}

int64_t zi_restart_count(const zic_spec *spec, const zi_boundary_analysis *analysis,
                         const zi_problem *problem)
{
    if (!zi_has_ambiguous_zeros(problem) ||
        zi_zero_part_error(analysis, problem) <= ZI_WELL_DETERMINED_ERROR)
        return 0;
    /* Cliffs are maxima of the plain likelihood, but no estimates to report unless asked for. */
    bool latent = problem->objective.size > problem->basis->size;
    bool cliffs = spec->estimator == ZI_ESTIMATOR_STATED && !latent && dense_slopes(problem) > 0;
    if (spec->restarts != ZI_USUAL_RESTARTS)
        return cliffs ? spec->restarts : zi_min(spec->restarts, ZI_EXTREME_STARTS);
    double n = problem->totals->weight;
    if (spec->estimator == ZI_ESTIMATOR_STABILISED || zi_must_stabilise(spec, analysis, problem) ||
        n > (cliffs || latent ? LARGE_SAMPLE : MEDIUM_SAMPLE))
        return 0;
    double share = cliffs ? pow(fmin(SMALL_SAMPLE / n, 1), 2) : 0;
    return ZI_EXTREME_STARTS +
           (int64_t)(share * (double)zi_min(CLIFFS_PER_SLOPE * dense_slopes(problem), MOST_CLIFFS));
}

/* Most rival maxima call every zero beyond some hyperplane structural, and few others. The k-th
 * cliff is a steep zero part that faces along an axis, or in a random direction after those. */
static void start_at_cliff(const zi_problem *problem, int64_t k, zi_random *random, double *x)
{
    const zi_standardised_part *zero = &problem->basis->parts[ZI_ZERO];
    int64_t first = zero->first + zero->has_intercept, slopes = dense_slopes(problem);
    double steepness =
        least_steepness + (most_steepness - least_steepness) * zi_random_uniform(random);
    double distance = most_distance * zi_random_uniform(random);
    zi_problem_start_from(problem, 1, few_structural, x);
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

void zi_restart_point(const zi_problem *problem, int64_t k, zi_random *random, double *x)
{
    double zeros = problem->totals->zeros / problem->totals->weight;
    if (k == ZI_START_FEW_STRUCTURAL)
        zi_problem_start_from(problem, small_theta, zeros * few_structural, x);
    else if (k == ZI_START_MOST_STRUCTURAL)
        zi_problem_start_from(problem, large_theta, zeros * (1 - few_structural), x);
    else
        start_at_cliff(problem, k - ZI_EXTREME_STARTS, random, x);
}

zic_status zi_restart(zi_maximum *maximum, const zi_problem *problem, const zic_spec *spec,
                      zic_error **error)
{
    zi_boundary_analysis *analysis = &maximum->inference;
    int64_t count = zi_restart_count(spec, analysis, problem);
    zi_search *rival = &maximum->rival;
    zi_random random;
    zi_random_init(&random, 1, 0);
    bool moved = false;
    for (int64_t k = 0; k < count; k++) {
        zi_restart_point(problem, k, &random, rival->x);
        ZI_CHECK(zi_newton(rival, &problem->objective, rough_climb, error));
        double gap = maximum->search.at.value - rival->at.value;
        if (gap > hopeless_gap || (gap > 0 && gap < same_maximum_gap && maximum->search.converged))
            continue;
        ZI_CHECK(zi_newton(rival, &problem->objective, (zi_newton_options){0}, error));
        moved |= zi_keep_better(&maximum->search, rival);
    }
    if (!moved)
        return ZIC_OK;
    bool was_finite = isfinite(zi_zero_part_error(analysis, problem));
    ZI_CHECK(zi_analyse_boundary(analysis, problem, &maximum->search, error));
    if (was_finite && analysis->outcome == ZIC_OUTCOME_BOUNDARY &&
        isinf(zi_zero_part_error(analysis, problem)))
        analysis->limits |= ZI_LIMIT_ABOVE_LOCAL;
    return ZIC_OK;
}
