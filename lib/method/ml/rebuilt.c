#include "method/ml/rebuilt.h"

#include "result/absorbed.h"
#include "result/fitted_latent.h"

#include <math.h>

double *zi_fit_working_point(const zic_fit *fit, const zi_standardisation *basis, zi_pool *pool)
{
    double *x = ZI_NEW(pool, double, fit->size);
    if (x)
        zi_standardisation_to_working(basis, fit->estimate, x);
    if (x && fit->latent)
        zi_copy(x + basis->size, fit->latent->hyper, fit->size - basis->size);
    return x;
}

zi_covariance zi_fit_working_covariance(const zic_fit *fit, const zi_standardisation *basis,
                                        zi_pool *pool)
{
    int64_t n = fit->size, rank = fit->covariance.rank, hypers = n - basis->size;
    const double *user = zi_covariance_factor(&fit->covariance, pool);
    zi_covariance working = {n, rank, ZI_NEW(pool, double, (n * rank))};
    for (int64_t k = 0; !pool->failed && k < rank; k++) {
        double *column = working.dense + k * n;
        zi_standardisation_to_working(basis, user + k * n, column);
        if (fit->latent)
            zi_copy(column + basis->size, fit->latent->hyper_root + k * hypers, hypers);
    }
    return working;
}

/* The same rows give the fit's log-likelihood but for the digits lost near a limit, and in a sum.
 */
static const double absolute_error = 1e-3, relative_error = 1e-8;

static zic_status mismatch(const char *difference, zic_error **error)
{
    return ZI_FAIL(error, ZIC_ERROR_ARGUMENT,
                   "`design` is not the one that the fit was made from: its %s differ", difference);
}

static zic_status rebuild(zi_rebuilt *rebuilt, const zic_fit *fit, const zic_design *design,
                          bool holding, zi_team *team, zic_error **error)
{
    *rebuilt = (zi_rebuilt){0};
    const zi_blocked_rows *model = &rebuilt->model;
    ZI_CHECK(zi_fit_adapt_design(fit, &design, &rebuilt->pool, error));
    rebuilt->design = design;
    ZI_CHECK(zi_fit_check_absorbed(fit, design, error));
    if (holding && fit->absorbed)
        design = zi_absorbed_as_offsets(fit, design, &rebuilt->pool);
    ZI_CHECK(ZI_POOL_STATUS(&rebuilt->pool, error));
    ZI_CHECK(zi_blocked_rows_init(&rebuilt->model, &fit->spec.law, design, ZI_COLUMNS_STANDARDISED,
                                  team, error));
    if (model->digest != fit->digest || design->weight_kind != fit->weight_kind)
        return mismatch("rows, counts or weights", error);
    for (int k = 0; k < ZI_PREDICTORS; k++)
        if (model->basis.parts[k].width != fit->first[k + 1] - fit->first[k])
            return mismatch("columns", error);
    ZI_CHECK(zi_pass_init(&rebuilt->pass, model, team, error));
    rebuilt->x = zi_fit_working_point(fit, &model->basis, &rebuilt->pass.pool);
    ZI_CHECK(ZI_POOL_STATUS(&rebuilt->pass.pool, error));
    if (fit->latent)
        return design->latent_count > 0 ? ZIC_OK : mismatch("latent terms", error);
    zi_derivatives at = {0};
    ZI_CHECK(zi_pass_evaluate(&rebuilt->pass, rebuilt->x, ZI_WANT_VALUE, &at, error));
    double loglik = fit->statistics[ZIC_STATISTIC_LOGLIK];
    return fabs(at.value - loglik) < absolute_error + relative_error * fabs(loglik)
               ? ZIC_OK
               : mismatch("covariates", error);
}

zic_status zi_rebuilt_init(zi_rebuilt *rebuilt, const zic_fit *fit, const zic_design *design,
                           zi_team *team, zic_error **error)
{
    return rebuild(rebuilt, fit, design, false, team, error);
}

zic_status zi_rebuilt_init_holding(zi_rebuilt *rebuilt, const zic_fit *fit,
                                   const zic_design *design, zi_team *team, zic_error **error)
{
    return rebuild(rebuilt, fit, design, true, team, error);
}

void zi_rebuilt_free(zi_rebuilt *rebuilt)
{
    zi_pass_free(&rebuilt->pass);
    zi_blocked_rows_free(&rebuilt->model);
    zi_pool_free(&rebuilt->pool);
}

zic_status zi_fit_check_design(const zic_fit *fit, const zic_design *design, zi_team *team,
                               zic_error **error)
{
    zi_rebuilt rebuilt;
    zic_status status = zi_rebuilt_init_holding(&rebuilt, fit, design, team, error);
    zi_rebuilt_free(&rebuilt);
    return status;
}

zic_status zi_fit_require_maximum(const zic_fit *fit, const char *what, zic_error **error)
{
    if (zi_fit_is_posterior(fit))
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "%s needs a maximum-likelihood fit, and this is a posterior: read its "
                       "intervals, or compare models by LOOIC",
                       what);
    if (fit->outcome == ZIC_OUTCOME_NOT_CONVERGED)
        return ZI_FAIL(error, ZIC_ERROR_NUMERIC, "%s needs a maximum, and the fit did not converge",
                       what);
    return ZIC_OK;
}

zic_spec zi_fit_call_spec(const zic_fit *fit, const zic_spec *given)
{
    zic_spec spec = fit->spec;
    if (given) {
        spec.threads = given->threads;
        spec.seed = given->seed;
        spec.progress = given->progress;
        spec.payload = given->payload;
    }
    return spec;
}
