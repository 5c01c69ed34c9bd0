#include "method/ml/maximum.h"

#include "method/ml/dispersion_adjustment.h"
#include "method/ml/estimator.h"
#include "method/ml/restart.h"
#include "optimise/em.h"
#include "optimise/newton.h"

#include <math.h>

/* A subsample has this many rows, which puts its maximum within a Newton step or two of the whole
 * sample's. It saves time only if it is a small share of them, and if it converges soon. */
enum {
    SUBSAMPLE_ROWS = 2000,
    SUBSAMPLE_ROWS_PER_PARAMETER = 60,
    LEAST_STRIDE = 3,
    MOST_SUBSAMPLE_ITERATIONS = 25
};

/* The maximum of one row in `stride` lies about stride * size / 2 below the whole sample's. Its
 * search stops at this share of that distance. */
static const double subsample_accuracy = 0.04;

/* With fewer positive counts for each parameter, small errors in the zero part are no sign that it
 * is determined: they come with a dispersion that is too small by chance. */
static const double least_counts_per_parameter = 12;

void zi_maximum_init(zi_maximum *maximum, zi_pool *pool, int64_t size,
                     const zi_block_pattern *pattern)
{
    zi_search_init(&maximum->search, pool, size, pattern);
    zi_search_init(&maximum->rival, pool, size, pattern);
    zi_boundary_analysis_init(&maximum->inference, pool, size, pattern);
}

/* Moves the search to a subsample's maximum, unless that is too weak to be a guide. */
static zic_status start_from_subsample(zi_search *search, const zi_problem *problem, void *rows,
                                       bool *has_information, zic_error **error)
{
    int64_t stride = problem->rows / (SUBSAMPLE_ROWS + SUBSAMPLE_ROWS_PER_PARAMETER * search->size);
    *has_information = false;
    if (problem->subsample == NULL || stride < LEAST_STRIDE)
        return ZIC_OK;
    problem->subsample(rows, stride);
    zi_newton_options options = {.rough_gain =
                                     subsample_accuracy * (double)(stride * search->size) / 2,
                                 .most_iterations = MOST_SUBSAMPLE_ITERATIONS};
    zic_status status = zi_newton(search, &problem->objective, options, error);
    if (status == ZIC_OK && search->converged)
        status = zi_search_evaluate(search, &problem->objective, search->x, ZI_WANT_INFORMATION,
                                    &search->at, error);
    problem->subsample(rows, 1);
    *has_information = search->converged;
    if (!search->converged)
        zi_problem_start(problem, search->x);
    return status;
}

static zic_status climb_by_em(zi_search *search, const zi_problem *problem, zic_error **error)
{
    ZI_CHECK(zi_em(search, &problem->objective, error));
    return zi_newton(search, &problem->objective, (zi_newton_options){0}, error);
}

static zic_status climb(zi_maximum *self, const zi_problem *problem, void *rows,
                        const zic_spec *spec, int start, zic_error **error)
{
    zi_newton_options options = {.has_information = start == ZI_START_INFORMATION};
    if (start == ZI_START_COLD)
        zi_problem_start(problem, self->search.x);
    if (spec->method == ZIC_METHOD_EM)
        return climb_by_em(&self->search, problem, error);
    if (start == ZI_START_COLD)
        ZI_CHECK(
            start_from_subsample(&self->search, problem, rows, &options.has_information, error));
    ZI_CHECK(zi_newton(&self->search, &problem->objective, options, error));
    /* EM rescues a failed search, unless a penalty is about to. */
    if (self->search.converged || zi_search_is_spent(&self->search) ||
        zi_may_stabilise(spec, problem))
        return ZIC_OK;
    zi_problem_start(problem, self->rival.x);
    ZI_CHECK(climb_by_em(&self->rival, problem, error));
    zi_keep_better(&self->search, &self->rival);
    return ZIC_OK;
}

/* Climbs again with the dispersion adjusted. A first climb that ended at a limit is no start, as
 * the objective is flat there. */
static zic_status climb_adjusted(zi_maximum *self, const zi_problem *posed, double *added,
                                 zic_error **error)
{
    zi_dispersion_adjustment adjustment;
    zi_problem adjusted = *posed;
    adjusted.objective = zi_adjust_dispersion(&adjustment, posed);
    if (self->inference.outcome != ZIC_OUTCOME_CONVERGED)
        zi_problem_start(posed, self->search.x);
    ZI_CHECK(zi_newton(&self->search, &adjusted.objective, (zi_newton_options){0}, error));
    *added = zi_dispersion_adjustment_value(&adjustment, self->search.x);
    return zi_analyse_boundary(&self->inference, &adjusted, &self->search, error);
}

static zic_status maximise_once(zi_maximum *self, const zi_problem *problem, const zic_spec *spec,
                                int start, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zi_penalty penalty = {0};
    zi_problem posed = *problem;
    zi_search *search = &self->search;
    bool penalised = spec->penalty > 0 || spec->estimator == ZI_ESTIMATOR_STABILISED;
    if (penalised) {
        zi_estimator_penalty(&penalty, &pool, problem, spec);
        ZI_TRY(ZI_POOL_STATUS(&pool, error));
        posed.objective = zi_penalty_objective(&penalty);
    }
    ZI_TRY(climb(self, &posed, problem->objective.context, spec, start, error));
    ZI_TRY(zi_analyse_boundary(&self->inference, &posed, search, error));
    ZI_TRY(zi_restart(self, &posed, spec, error));
    self->height = search->at.value;
    double added = 0;
    if (penalty.stabilises && search->converged && zi_dispersion_needs_adjustment(problem))
        ZI_TRY(climb_adjusted(self, &posed, &added, error));
    self->loglik =
        search->at.value - added + (penalised ? zi_penalty_value(&penalty, search->x) : 0);
    self->shrinkage = penalised ? zi_penalty_shrinkage(&penalty, &self->inference.covariance) : 0;
    self->stabilised = penalty.stabilises;
out:
    zi_pool_free(&pool);
    return status;
}

zic_status zi_maximise(zi_maximum *maximum, const zi_problem *problem, const zic_spec *spec,
                       int start, zic_error **error)
{
    zi_search *search = &maximum->search;
    zi_search *rival = &maximum->rival;
    search->iterations = search->evaluations = search->informations = 0;
    rival->iterations = rival->evaluations = 0;
    search->limits = rival->limits = spec->limits;
    bool few = zi_may_stabilise(spec, problem) &&
               zi_counts_per_parameter(problem) < least_counts_per_parameter;
    if (!few)
        ZI_CHECK(maximise_once(maximum, problem, spec, start, error));
    if (few || zi_must_stabilise(spec, &maximum->inference, problem)) {
        zic_spec stabilised = *spec;
        stabilised.estimator = ZI_ESTIMATOR_STABILISED;
        ZI_CHECK(maximise_once(maximum, problem, &stabilised, ZI_START_COLD, error));
    }
    search->evaluations += rival->evaluations;
    if (search->at.value == -INFINITY)
        return ZI_FAIL(
            error, ZIC_ERROR_NUMERIC,
            "the likelihood overflows at every starting point; is an offset missing its log()?");
    return ZIC_OK;
}
