#include "optimise/search.h"

#include "linalg/dense.h"

static zi_derivatives new_derivatives(zi_pool *pool, int64_t n, const zi_block_pattern *pattern)
{
    return (zi_derivatives){-INFINITY, ZI_NEW_RAW(pool, double, n),
                            zi_information_new(pool, n, pattern)};
}

void zi_search_init(zi_search *search, zi_pool *pool, int64_t size, const zi_block_pattern *pattern)
{
    *search = (zi_search){.size = size};
    search->x = ZI_NEW(pool, double, size);
    search->at = new_derivatives(pool, size, pattern);
    search->trial = new_derivatives(pool, size, pattern);
    search->trial_x = ZI_NEW_RAW(pool, double, size);
    search->last_step = ZI_NEW(pool, double, size);
    search->pair_steps = ZI_NEW_RAW(pool, double, size *ZI_SECANT_PAIRS);
    search->pair_changes = ZI_NEW_RAW(pool, double, size *ZI_SECANT_PAIRS);
    zi_trust_step_init(&search->step, pool, size, pattern);
}

zic_status zi_search_evaluate(zi_search *search, const zi_objective *objective, const double *x,
                              int want, zi_derivatives *result, zic_error **error)
{
    int64_t n = search->size;
    double *gradient = want >= ZI_WANT_GRADIENT ? result->gradient : NULL;
    ZI_CHECK(objective->evaluate(objective->context, x, want, result, error));
    search->evaluations++;
    zi_hold_coordinates(n, objective->frozen, NULL, gradient);
    if (want >= ZI_WANT_INFORMATION) {
        search->informations++;
        zi_information_hold(&result->information, objective->frozen);
    }
    if (!isfinite(result->value) || (gradient && !isfinite(zi_largest(n, gradient))))
        result->value = -INFINITY;
    return ZIC_OK;
}

zic_status zi_search_try(zi_search *search, const zi_objective *objective, double scale, int want,
                         zic_error **error)
{
    zi_copy(search->trial_x, search->x, search->size);
    zi_axpy(search->size, scale, search->step.s, search->trial_x);
    return zi_search_evaluate(search, objective, search->trial_x, want, &search->trial, error);
}

static void swap(double **a, double **b)
{
    double *kept = *a;
    *a = *b;
    *b = kept;
}

void zi_search_accept(zi_search *search, int want)
{
    zi_copy(search->x, search->trial_x, search->size);
    search->at.value = search->trial.value;
    swap(&search->at.gradient, &search->trial.gradient);
    if (want >= ZI_WANT_INFORMATION)
        swap(&search->at.information.values, &search->trial.information.values);
}

void zi_search_copy(zi_search *target, const zi_search *source)
{
    int64_t n = source->size;
    zi_copy(target->x, source->x, n);
    target->at.value = source->at.value;
    zi_copy(target->at.gradient, source->at.gradient, n);
    zi_information_copy(&target->at.information, &source->at.information);
    target->converged = source->converged;
    target->exhausted = source->exhausted;
}

double zi_search_first_radius(const zi_search *search)
{
    return 2 + sqrt((double)search->size) / 4;
}
