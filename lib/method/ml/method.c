/* Fits fixed effects by maximum likelihood. */
#include "method/method.h"

#include "method/ml/few_rows.h"
#include "method/ml/maximum.h"
#include "method/ml/warm_start.h"

static zic_status find_maximum(zi_fitting *fitting, zi_estimate *estimate, zic_error **error)
{
    zic_status status;
    const zi_blocked_rows *model = &fitting->model;
    zi_pass pass;
    zi_maximum maximum;
    ZI_TRY(zi_pass_init(&pass, model, fitting->team, error));
    zi_maximum_init(&maximum, &pass.pool, model->basis.size, model->pattern);
    ZI_TRY(ZI_POOL_STATUS(&pass.pool, error));
    bool warm = fitting->guide && zi_warm_start(fitting->guide, fitting->layout, &model->basis,
                                                &pass.pool, maximum.search.x);
    ZI_TRY(ZI_POOL_STATUS(&pass.pool, error));
    if (fitting->start)
        zi_standardisation_to_working(&model->basis, fitting->start, maximum.search.x);
    warm |= fitting->start != NULL;
    zi_problem problem = zi_pass_problem(&pass);
    ZI_TRY(zi_maximise(&maximum, &problem, fitting->spec, warm ? ZI_START_POINT : ZI_START_COLD,
                       error));
    zi_estimate_from_search(estimate, &model->basis, &maximum.search, &maximum.inference,
                            maximum.loglik);
    estimate->penalty = maximum.loglik - maximum.height;
    estimate->shrinkage = maximum.shrinkage;
    estimate->stabilised = maximum.stabilised;
out:
    zi_pass_free(&pass);
    return status;
}

static zic_status complete(zi_fitting *fitting, zic_fit *fit, zic_error **error)
{
    zi_fit_allow_for_few_rows(fit, &fitting->model);
    zi_fit_note_small_levels(fit, &fitting->model);
    return ZIC_OK;
}

const zi_method zi_fixed_method = {
    .kind = ZIC_FIT_MAXIMUM, .estimate = find_maximum, .complete = complete};
