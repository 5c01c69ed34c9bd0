/* Fits fixed effects by maximum likelihood. */
#include "estimate/maximum.h"
#include "fit/methods.h"
#include "fit/sandwich.h"
#include "fit/warm.h"

static zic_status fit_from(zic_fit *fit, const zic_fit *guide, const zic_design *design,
                           zi_team *team, zic_error **error)
{
    zic_status status;
    zi_model model;
    zi_pass pass = {0};
    zi_maximum maximum;
    ZI_TRY(zi_model_init(&model, &fit->spec.law, design, ZI_BASIS_STANDARD, team, error));
    ZI_TRY(zi_fit_lay_out(fit, design, &model.basis, 0, error));
    ZI_TRY(zi_pass_init(&pass, &model, team, error));
    zi_maximum_init(&maximum, &pass.pool, model.basis.size);
    ZI_TRY(ZI_POOL_STATUS(&pass.pool, error));
    bool warm = guide && zi_warm_start(guide, fit, &model.basis, &pass.pool, maximum.search.x);
    ZI_TRY(ZI_POOL_STATUS(&pass.pool, error));
    zi_problem problem = zi_pass_problem(&pass);
    ZI_TRY(
        zi_maximise(&maximum, &problem, &fit->spec, warm ? ZI_START_POINT : ZI_START_COLD, error));
    zi_fit_set_rows(fit, &model);
    ZI_TRY(zi_fit_set_inference(fit, &maximum.inference, &model.totals, error));
    zi_fit_set_loglik(fit, maximum.loglik);
    fit->statistics[ZIC_STATISTIC_ITERATIONS] = (double)maximum.search.iterations;
    ZI_TRY(zi_fit_default_errors(fit, &model, design, team, error));
out:
    zi_pass_free(&pass);
    zi_model_free(&model);
    return status;
}

zic_status zi_fit_fixed(zic_fit *fit, const zic_design *design, zi_team *team, zic_error **error)
{
    return fit_from(fit, NULL, design, team, error);
}

static zic_status fit_near(const zic_fit *guide, bool helps, const zic_spec *spec,
                           const zic_design *design, zi_team *team, zic_fit **fit,
                           zic_error **error)
{
    if (guide->latent || design->latent_count > 0)
        return zi_fit_on_team(spec, design, team, fit, error);
    zic_status status;
    zic_fit *self = NULL;
    ZI_TRY(zi_fit_create(spec, design, &self, error));
    self->spec.method = guide->spec.method;
    ZI_TRY(fit_from(self, helps ? guide : NULL, design, team, error));
    ZI_TRY(ZI_POOL_STATUS(&self->pool, error));
    *fit = self;
    self = NULL;
out:
    zic_fit_free(self);
    return status;
}

zic_status zi_fit_near(const zic_fit *guide, const zic_spec *spec, const zic_design *design,
                       zi_team *team, zic_fit **fit, zic_error **error)
{
    return fit_near(guide, guide->outcome == ZIC_OUTCOME_CONVERGED, spec, design, team, fit, error);
}

zic_status zi_fit_near_limit(const zic_fit *guide, const zic_spec *spec, const zic_design *design,
                             zi_team *team, zic_fit **fit, zic_error **error)
{
    return fit_near(guide, guide->outcome != ZIC_OUTCOME_NOT_CONVERGED, spec, design, team, fit,
                    error);
}
