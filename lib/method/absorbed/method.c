#include "method/absorbed/method.h"

#include "method/absorbed/correction.h"
#include "method/absorbed/fitted.h"

#include <math.h>

typedef struct {
    zi_absorbed_rows rows;
    zi_profile_likelihood profile;
    bool corrected;
} state;

static void release(void *pool)
{
    zi_pool_free(pool);
}

zic_status zi_absorbed_prepare(zi_fitting *fitting, zic_error **error)
{
    const zic_spec *spec = fitting->spec;
    if (fitting->terms.count > 0)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "fe() cannot be fitted beside the latent term `%s`; write factor() in place "
                       "of fe(), or give its levels grouped effects such as (1 | id)",
                       fitting->terms.terms->label);
    if (spec->method != ZIC_METHOD_NEWTON)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "fe() is fitted by the method newton, not %s; write factor() in its place, "
                       "or give its levels grouped effects such as (1 | id)",
                       zic_choice_name(ZIC_CHOICE_METHOD, spec->method));
    state *self = fitting->state = ZI_NEW(&fitting->pool, state, 1);
    ZI_CHECK(ZI_POOL_STATUS(&fitting->pool, error));
    zi_pool_defer(&fitting->pool, release, &self->rows.pool);
    ZI_CHECK(ZI_POOL_STATUS(&fitting->pool, error));
    return zi_absorbed_rows_init(&self->rows, &fitting->model, &spec->law, fitting->design,
                                 fitting->team, error);
}

static zic_status stand_at(zi_profile_likelihood *profile, const double *x, double *loglik,
                           zic_error **error)
{
    ZI_CHECK(zi_profile_likelihood_move(profile, x, loglik, error));
    if (*loglik == -INFINITY)
        return ZI_FAIL(error, ZIC_ERROR_NUMERIC,
                       "the likelihood overflows at the end of its search");
    return ZIC_OK;
}

static zic_status find_maximum(zi_fitting *fitting, zi_estimate *estimate, zic_error **error)
{
    state *self = fitting->state;
    const zi_standardisation *basis = &fitting->model.basis;
    zi_profile_likelihood *profile = &self->profile;
    zi_maximum maximum;
    zi_profile_likelihood_init(profile, &self->rows, fitting->team, &fitting->pool);
    zi_maximum_init(&maximum, &fitting->pool, basis->size, NULL);
    ZI_CHECK(ZI_POOL_STATUS(&fitting->pool, error));
    ZI_CHECK(zi_profile_likelihood_approach(profile, error));
    double *x = maximum.search.x, loglik;
    zi_copy(x, profile->x, basis->size);
    if (fitting->start)
        zi_standardisation_to_working(basis, fitting->start, x);
    zi_problem problem = zi_profile_likelihood_problem(profile);
    ZI_CHECK(zi_maximise(&maximum, &problem, fitting->spec, ZI_START_POINT, error));
    ZI_CHECK(stand_at(profile, maximum.search.x, &loglik, error));
    ZI_CHECK(zi_correct_for_levels(profile, fitting->spec, zi_fit_is_sampled(fitting->layout),
                                   &maximum, &self->corrected, error));
    ZI_CHECK(stand_at(profile, maximum.search.x, &loglik, error));
    zi_estimate_from_search(estimate, basis, &maximum.search, &maximum.inference, loglik);
    estimate->stop = profile->settled ? estimate->stop : ZIC_STOP_STALLED;
    estimate->iterations += profile->joint_steps;
    estimate->evaluations = profile->sweeps;
    estimate->penalty = maximum.loglik - maximum.height;
    estimate->shrinkage = maximum.shrinkage;
    estimate->stabilised = maximum.stabilised;
    return ZIC_OK;
}

static zic_status complete(zi_fitting *fitting, zic_fit *fit, zic_error **error)
{
    const state *self = fitting->state;
    return zi_fit_add_absorbed(fit, fitting->design, &self->profile, self->corrected, error);
}

const zi_method zi_absorbed_method = {
    .kind = ZIC_FIT_MAXIMUM, .estimate = find_maximum, .complete = complete};
