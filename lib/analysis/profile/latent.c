/* Profiles of the marginal likelihood, by the fit's own approximation. */
#include "analysis/profile/profile.h"
#include "method/mixed/engine.h"
#include "method/ml/estimator.h"
#include "method/ml/rebuilt.h"
#include "method/propagation/propagation.h"
#include "optimise/profile.h"
#include "result/smooths.h"

#include <math.h>

/* A coordinate at which every bounded hyperparameter has reached its limit, to rounding. */
static const double far_coordinate = 40;

static double natural_at(const zi_terms *terms, int64_t h, double coordinate, double *moved,
                         double *natural)
{
    /* The others do not matter, so long as they are off their limits. */
    zi_fill(moved, 0.5, terms->hyper_count);
    moved[h] = coordinate;
    zi_terms_natural(terms, moved, natural);
    return natural[h];
}

/* A deviation's coordinate may be signed, with the likelihood symmetric about 0. */
static zic_status hyper_end(const zi_profile *profile, const zic_fit *fit, int64_t index,
                            double side, zi_pool *pool, double *end, zic_error **error)
{
    const zi_terms *terms = &fit->latent->terms;
    int64_t h = index - fit->first[ZI_PREDICTORS];
    double *moved = ZI_NEW(pool, double, terms->hyper_count);
    double *natural = ZI_NEW(pool, double, terms->hyper_count),
           *a = ZI_NEW(pool, double, fit->size);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    if (terms->hypers[h].coupled)
        return ZIC_OK;
    bool mirrored = terms->hypers[h].mirrored;
    if (mirrored && side < 0 && fit->flags[index] != ZIC_FLAG_NONE) {
        *end = 0;
        return ZIC_OK;
    }
    a[index] = mirrored && profile->x[index] < 0 ? -1 : 1;
    zi_profile bounded = *profile;
    bounded.reach = mirrored && side < 0 ? fabs(profile->x[index]) : 0;
    double found;
    ZI_CHECK(zi_profile_end(&bounded, a, fit->flags[index] == ZIC_FLAG_NONE, side, &found, error));
    if (isinf(found) && fit->ranges[index] == ZI_RANGE_POSITIVE)
        *end = fmax(found, 0);
    else if (!isnan(found))
        *end = natural_at(terms, h, isinf(found) ? side * far_coordinate : found, moved, natural);
    return ZIC_OK;
}

zic_status zi_latent_profile_end(const zic_fit *fit, const zic_design *design, int64_t index,
                                 double side, double z, zi_team *team, double *end,
                                 zic_error **error)
{
    /* A smooth's sd is a tuning constant, whose flat profile takes longer than all the others. */
    if (zi_fit_is_smoothing_parameter(fit, index))
        return ZIC_OK;
    zic_status status;
    const zic_fit *plain = zi_fit_model_based(fit);
    zi_mixed_engine engine;
    ZI_TRY(zi_mixed_engine_resume(&engine, plain, design, team, error));
    const zi_standardisation *basis = &engine.model.basis;
    double *x = zi_fit_working_point(plain, basis, &engine.pool);
    double *a = ZI_NEW(&engine.pool, double, fit->size);
    zi_covariance covariance = zi_fit_working_covariance(plain, basis, &engine.pool);
    zi_problem problem = {&engine.model.kernel, basis, &engine.model.totals,
                          zi_laplace_objective(&engine.laplace), engine.model.rows};
    zi_penalty penalty;
    zic_spec held = zi_fit_held_spec(fit);
    zi_estimator_penalty(&penalty, &engine.pool, &problem, &held);
    ZI_TRY(ZI_POOL_STATUS(&engine.pool, error));
    zi_objective objective = zi_penalty_objective(&penalty);
    zi_restricted restricted;
    if (fit->spec.reml == ZI_REML_ON) {
        bool found = false;
        *end = NAN;
        ZI_TRY(zi_restricted_init(&restricted, &engine.pool, &engine.laplace, objective, error));
        ZI_TRY(zi_restricted_reweigh(&restricted, x, &found, error));
        if (!found)
            goto out;
        objective = zi_restricted_objective(&restricted);
    }
    if (engine.laplace.propagates)
        objective.value_error = zi_propagation_value_error(&engine.laplace);
    zi_profile profile = {&objective, x, &covariance, z, .rough = true};
    if (index >= basis->size) {
        status = hyper_end(&profile, fit, index, side, &engine.pool, end, error);
    } else {
        zi_coefficient_row(basis, index, a);
        status = zi_profile_end(&profile, a, fit->flags[index] == ZIC_FLAG_NONE, side, end, error);
    }
out:
    zi_mixed_engine_free(&engine);
    return status;
}
