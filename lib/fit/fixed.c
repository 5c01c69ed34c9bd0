/* Fits fixed effects by maximum likelihood. */
#include "estimate/maximum.h"
#include "fit/methods.h"

zic_status zi_fit_fixed(zic_fit *fit, const zic_design *design, zi_team *team, zic_error **error)
{
    zic_status status;
    zi_model model;
    zi_pass pass = {0};
    zi_maximum maximum;
    ZI_TRY(zi_model_init(&model, &fit->spec.law, design, ZI_BASIS_STANDARD, team, error));
    ZI_TRY(zi_pass_init(&pass, &model, team, error));
    zi_maximum_init(&maximum, &pass.pool, model.basis.size);
    ZI_TRY(ZI_POOL_STATUS(&pass.pool, error));
    zi_problem problem = zi_pass_problem(&pass);
    ZI_TRY(zi_maximise(&maximum, &problem, &fit->spec, ZI_START_COLD, error));
    ZI_TRY(zi_fit_lay_out(fit, design, &model.basis, 0, error));
    zi_fit_set_rows(fit, &model);
    ZI_TRY(zi_fit_set_inference(fit, &maximum.inference, &model.totals, error));
    zi_fit_set_loglik(fit, maximum.loglik);
    fit->statistics[ZIC_STATISTIC_ITERATIONS] = (double)maximum.search.iterations;
out:
    zi_pass_free(&pass);
    zi_model_free(&model);
    return status;
}
