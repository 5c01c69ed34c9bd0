#include "method/ml/maximum.h"

#include "likelihood/penalty.h"
#include "method/ml/restart.h"
#include "optimise/em.h"
#include "optimise/newton.h"

#include <math.h>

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
    int64_t stride = problem->rows / (2000 + 60 * search->size);
    *has_information = false;
    if (problem->subsample == NULL || stride < 3)
        return ZIC_OK;
    problem->subsample(rows, stride);
    /* A gain below the subsample's own error is not worth having. */
    zi_newton_options options = {.rough_gain = 0.02 * (double)(stride * search->size),
                                 .most_iterations = 25};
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

static zic_status climb(zi_maximum *self, const zi_problem *problem, void *rows, int32_t method,
                        int start, zic_error **error)
{
    zi_newton_options options = {.has_information = start == ZI_START_INFORMATION};
    if (start == ZI_START_COLD)
        zi_problem_start(problem, self->search.x);
    if (method == ZIC_METHOD_EM)
        return climb_by_em(&self->search, problem, error);
    if (start == ZI_START_COLD)
        ZI_CHECK(
            start_from_subsample(&self->search, problem, rows, &options.has_information, error));
    ZI_CHECK(zi_newton(&self->search, &problem->objective, options, error));
    if (self->search.converged)
        return ZIC_OK;
    zi_problem_start(problem, self->rival.x);
    ZI_CHECK(climb_by_em(&self->rival, problem, error));
    zi_keep_better(&self->search, &self->rival);
    return ZIC_OK;
}

zic_status zi_maximise(zi_maximum *maximum, const zi_problem *problem, const zic_spec *spec,
                       int start, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zi_penalty penalty;
    zi_problem posed = *problem;
    zi_search *search = &maximum->search;
    if (spec->penalty > 0) {
        zi_penalty_init(&penalty, &pool, problem, spec->penalty);
        ZI_TRY(ZI_POOL_STATUS(&pool, error));
        posed.objective = zi_penalty_objective(&penalty);
    }
    search->iterations = search->evaluations = search->informations = 0;
    ZI_TRY(climb(maximum, &posed, problem->objective.context, spec->method, start, error));
    ZI_TRY(zi_analyse_boundary(&maximum->inference, &posed, search, error));
    ZI_TRY(zi_restart(maximum, &posed, spec->restarts, error));
    if (search->at.value == -INFINITY)
        ZI_TRY(ZI_FAIL(
            error, ZIC_ERROR_NUMERIC,
            "the likelihood overflows at every starting point; is an offset missing its log()?"));
    maximum->loglik =
        search->at.value + (spec->penalty > 0 ? zi_penalty_value(&penalty, search->x) : 0);
    maximum->shrinkage =
        spec->penalty > 0 ? zi_penalty_shrinkage(&penalty, &maximum->inference.covariance) : 0;
out:
    zi_pool_free(&pool);
    return status;
}
