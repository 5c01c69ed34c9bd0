/* Chooses a method and runs it. */
#include "fit/methods.h"

#include "fit/field_limits.h"

static const zi_method methods[] = {
    [ZIC_METHOD_NEWTON] = zi_fit_fixed,
    [ZIC_METHOD_EM] = zi_fit_fixed,
    [ZIC_METHOD_QUADRATURE] = zi_fit_quadrature,
    [ZIC_METHOD_LAPLACE] = zi_fit_laplace,
    [ZIC_METHOD_INLA] = zi_fit_inla,
    [ZIC_METHOD_NUTS] = zi_fit_nuts,
};

static int32_t resolve(int32_t method, const zic_design *design)
{
    /* With nothing to integrate over, both approximations are the exact likelihood. */
    bool integrates = method == ZIC_METHOD_QUADRATURE || method == ZIC_METHOD_LAPLACE;
    if (design->latent_count == 0 && (integrates || method == ZIC_METHOD_AUTO))
        return ZIC_METHOD_NEWTON;
    if (method == ZIC_METHOD_AUTO)
        return zi_quadrature_suits(design) ? ZIC_METHOD_QUADRATURE : ZIC_METHOD_LAPLACE;
    return method;
}

zic_status zi_fit_on_team(const zic_spec *spec, const zic_design *design, zi_team *team,
                          zic_fit **fit, zic_error **error)
{
    zic_status status;
    zic_fit *self = NULL;
    int32_t method = resolve(spec->method, design);
    if (design->latent_count > 0 && methods[method] == zi_fit_fixed)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "the method %s fits fixed effects only; for latent terms choose quadrature, "
                       "laplace, inla or nuts",
                       zic_choice_name(ZIC_CHOICE_METHOD, method));
    ZI_TRY(zi_fit_create(spec, design, &self, error));
    self->spec.method = method;
    ZI_TRY(methods[method](self, design, team, error));
    zi_fit_check_meshes(self);
    ZI_TRY(ZI_POOL_STATUS(&self->pool, error));
    *fit = self;
    self = NULL;
out:
    zic_fit_free(self);
    return status;
}

zic_status zic_fit_new(const zic_spec *spec, const zic_design *design, zic_fit **fit,
                       zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    *fit = NULL;
    ZI_REQUIRE_POINTER(spec);
    ZI_REQUIRE_POINTER(design);
    zi_team team;
    zi_spec_start_team(spec, &team);
    zic_status status = zi_fit_on_team(spec, design, &team, fit, error);
    zi_team_destroy(&team);
    return status;
}
