/* The public handle on a pass, in the user's own coordinates. */
#include "likelihood/pass.h"
#include "model/spec.h"

#include <zicount/likelihood.h>

struct zic_likelihood {
    zi_pool pool;
    zic_spec spec;
    zi_blocked_rows model;
    zi_pass pass;
    int64_t *place; /* the user's index of each working coordinate */
    double *working;
    zi_derivatives result;
};

zic_status zic_likelihood_new(const zic_spec *spec, const zic_design *design,
                              zic_likelihood **likelihood, zic_error **error)
{
    ZI_REQUIRE_POINTER(likelihood);
    *likelihood = NULL;
    ZI_REQUIRE_POINTER(spec);
    ZI_REQUIRE_POINTER(design);
    if (design->latent_count > 0)
        return ZI_FAIL(
            error, ZIC_ERROR_UNSUPPORTED,
            "a likelihood handle takes fixed effects only, but the design has latent terms");
    zic_likelihood *self = zi_pool_new_handle(sizeof *self);
    if (self == NULL)
        return ZI_OUT_OF_MEMORY(error);
    zic_status status;
    zi_team team;
    zi_spec_start_team(spec, &team);
    self->spec = *spec;
    self->spec.threads = team.size;
    ZI_TRY(
        zi_blocked_rows_init(&self->model, &spec->law, design, ZI_COLUMNS_AS_GIVEN, &team, error));
    ZI_TRY(zi_pass_init(&self->pass, &self->model, &team, error));
    const zi_standardisation *basis = &self->model.basis;
    self->place = ZI_NEW(&self->pool, int64_t, basis->size);
    self->working = ZI_NEW(&self->pool, double, basis->size);
    self->result.gradient = ZI_NEW(&self->pool, double, basis->size);
    self->result.information = zi_information_new(&self->pool, basis->size, self->model.pattern);
    ZI_TRY(ZI_POOL_STATUS(&self->pool, error));
    for (const zi_standardised_part *part = basis->parts; part < basis->parts + ZI_PREDICTORS;
         part++)
        for (int64_t j = 0; j < part->width; j++)
            self->place[part->first + j] = part->first + part->column[j];
    *likelihood = self;
    self = NULL;
out:
    zi_team_destroy(&team);
    zic_likelihood_free(self);
    return status;
}

void zic_likelihood_free(zic_likelihood *likelihood)
{
    if (likelihood == NULL)
        return;
    zi_pass_free(&likelihood->pass);
    zi_blocked_rows_free(&likelihood->model);
    zi_pool_free(&likelihood->pool);
}

int64_t zic_likelihood_parameter_count(const zic_likelihood *likelihood)
{
    return likelihood ? likelihood->model.basis.size : -1;
}

zic_status zic_likelihood_evaluate(zic_likelihood *likelihood, const double *parameters,
                                   int64_t length, double *value, double *gradient, double *hessian,
                                   zic_error **error)
{
    ZI_REQUIRE_POINTER(likelihood);
    ZI_REQUIRE_POINTER(parameters);
    ZI_REQUIRE_POINTER(value);
    ZI_REQUIRE_LENGTH(length, likelihood->model.basis.size);
    const int64_t *place = likelihood->place;
    zi_derivatives *result = &likelihood->result;
    for (int64_t j = 0; j < length; j++) {
        ZI_REQUIRE(__builtin_isfinite(parameters[place[j]]), "`parameters[%lld]` is not finite",
                   (long long)place[j]);
        likelihood->working[j] = parameters[place[j]];
    }
    zi_team team;
    zi_spec_start_team(&likelihood->spec, &team);
    likelihood->pass.team = &team;
    int want = hessian ? ZI_WANT_INFORMATION : gradient ? ZI_WANT_GRADIENT : ZI_WANT_VALUE;
    zic_status status =
        zi_pass_evaluate(&likelihood->pass, likelihood->working, want, result, error);
    likelihood->pass.team = NULL;
    zi_team_destroy(&team);
    ZI_CHECK(status);
    *value = result->value;
    for (int64_t j = 0; j < length; j++) {
        if (gradient)
            gradient[place[j]] = result->gradient[j];
        for (int64_t i = 0; hessian && i < length; i++)
            hessian[place[j] * length + place[i]] = -zi_information_get(&result->information, i, j);
    }
    return ZIC_OK;
}
