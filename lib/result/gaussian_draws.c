#include "result/gaussian_draws.h"

#include "latent/crossed.h"
#include "linalg/dense.h"

struct zi_gaussian_draws {
    const zic_fit *fit;
    const zi_fitted_latent *latent; /* NULL unless effects are drawn */
    zi_factor *factor;              /* of H; NULL without it */
    double *z, *work;
};

zic_status zi_fit_factorise_effects(const zic_fit *fit, zi_pool *pool, zi_factor **factor,
                                    zic_error **error)
{
    const zi_fitted_latent *latent = fit->latent;
    bool definite = false;
    ZI_CHECK(zi_terms_new_factor(&latent->terms, &latent->pattern, pool, factor, error));
    ZI_CHECK(zi_factor_update(*factor, latent->hessian, &definite, error));
    *factor = definite ? *factor : NULL;
    return ZIC_OK;
}

zic_status zi_gaussian_draws_new(zi_pool *pool, const zic_fit *fit, bool with_effects,
                                 zi_gaussian_draws **draws, zic_error **error)
{
    zi_gaussian_draws *self = *draws = ZI_NEW(pool, zi_gaussian_draws, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    const zi_fitted_latent *latent = with_effects ? fit->latent : NULL;
    *self = (zi_gaussian_draws){fit, latent, .z = ZI_NEW(pool, double, fit->covariance.rank)};
    if (latent == NULL || latent->hessian == NULL)
        return ZI_POOL_STATUS(pool, error);
    self->work = ZI_NEW(pool, double, 2 * latent->terms.size);
    ZI_CHECK(zi_fit_factorise_effects(fit, pool, &self->factor, error));
    if (self->factor == NULL)
        return ZI_FAIL(error, ZIC_ERROR_NUMERIC,
                       "the effects have no proper posterior to draw from");
    return ZI_POOL_STATUS(pool, error);
}

void zi_gaussian_draws_effects(zi_gaussian_draws *draws, zi_random *random, double *effects)
{
    const zi_fitted_latent *latent = draws->latent;
    int64_t size = latent->terms.size;
    for (int64_t e = 0; e < size; e++)
        effects[e] = draws->factor ? zi_random_normal(random) : 0;
    if (draws->factor)
        zi_factor_apply_root(draws->factor, 'N', effects, draws->work);
    zi_axpy(size, 1, latent->mean, effects);
    if (latent->skew)
        zi_axpy(size, 1, latent->skew, effects);
    for (int64_t r = 0; r < latent->spread_rank; r++)
        zi_axpy(size, zi_random_normal(random), latent->spread + r * size, effects);
}

void zi_gaussian_draws_next(zi_gaussian_draws *draws, zi_random *random, double *parameters,
                            double *hyper, double *effects)
{
    const zic_fit *fit = draws->fit;
    const zi_fitted_latent *latent = fit->latent;
    int64_t hypers = hyper ? latent->terms.hyper_count : 0;
    if (draws->latent)
        zi_gaussian_draws_effects(draws, random, effects);
    if (hyper)
        zi_copy(hyper, latent->hyper, hypers);
    for (int64_t r = 0; r < fit->covariance.rank; r++) {
        double z = draws->z[r] = zi_random_normal(random);
        if (hyper)
            zi_axpy(hypers, z, latent->hyper_root + r * hypers, hyper);
        if (draws->latent)
            zi_axpy(latent->terms.size, z, latent->root + r * latent->terms.size, effects);
    }
    zi_copy(parameters, fit->estimate, fit->size);
    zi_covariance_add_product(&fit->covariance, fit->first[ZI_PREDICTORS], draws->z, parameters);
}

bool zi_gaussian_draws_solve(zi_gaussian_draws *draws, double *x)
{
    if (draws->factor)
        zi_factor_solve(draws->factor, 1, x);
    return draws->factor != NULL;
}
