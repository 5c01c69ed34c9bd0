#include "result/gaussian_draws.h"

#include "linalg/dense.h"
#include "linalg/factor.h"

struct zi_gaussian_draws {
    const zic_fit *fit;
    const zi_fitted_latent *latent; /* NULL unless effects are drawn */
    zi_factor *factor;              /* of H; NULL without it */
    double *z, *work;
};

zic_status zi_gaussian_draws_new(zi_pool *pool, const zic_fit *fit, bool with_effects,
                                 zi_gaussian_draws **draws, zic_error **error)
{
    zi_gaussian_draws *self = *draws = ZI_NEW(pool, zi_gaussian_draws, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    const zi_fitted_latent *latent = with_effects ? fit->latent : NULL;
    *self = (zi_gaussian_draws){fit, latent, .z = ZI_NEW(pool, double, fit->covariance.rank)};
    if (latent == NULL || latent->hessian == NULL)
        return ZI_POOL_STATUS(pool, error);
    bool definite = false;
    self->work = ZI_NEW(pool, double, 2 * latent->terms.size);
    ZI_CHECK(zi_factor_new(pool, &latent->pattern, &latent->terms.constraints,
                           zi_terms_order(&latent->terms, pool), &self->factor, error));
    ZI_CHECK(zi_factor_update(self->factor, latent->hessian, &definite, error));
    if (!definite)
        return ZI_FAIL(error, ZIC_ERROR_NUMERIC,
                       "the effects have no proper posterior to draw from");
    return ZI_POOL_STATUS(pool, error);
}

void zi_gaussian_draws_next(zi_gaussian_draws *draws, zi_random *random, double *parameters,
                            double *effects)
{
    const zic_fit *fit = draws->fit;
    const zi_fitted_latent *latent = draws->latent;
    int64_t size = latent ? latent->terms.size : 0;
    for (int64_t e = 0; e < size; e++)
        effects[e] = draws->factor ? zi_random_normal(random) : 0;
    if (draws->factor)
        zi_factor_apply_root(draws->factor, 'N', effects, draws->work);
    zi_copy(parameters, fit->estimate, fit->size);
    for (int64_t r = 0; r < fit->covariance.rank; r++) {
        double z = draws->z[r] = zi_random_normal(random);
        if (latent)
            zi_axpy(size, z, latent->root + r * size, effects);
    }
    zi_covariance_add_product(&fit->covariance, fit->first[ZI_PREDICTORS], draws->z, parameters);
    if (latent == NULL)
        return;
    zi_axpy(size, 1, latent->mean, effects);
    for (int64_t r = 0; r < latent->spread_rank; r++)
        zi_axpy(size, zi_random_normal(random), latent->spread + r * size, effects);
}
