/* At a theta far beyond the counts the negative binomial is the Poisson, and the slope in 1 / theta
 * is -theta times that in log theta. */
#include "analysis/tests/mixed_score.h"

#include "method/mixed/engine.h"
#include "method/ml/rebuilt.h"
#include "method/quadrature/quadrature.h"

#include <math.h>

/* Theta over a large count. The slope has a relative error of its inverse, and loses as many
 * digits.
 */
static const double poisson_theta = 1e6;

/* The null's working point, with a constant log theta put in after the zero part. */
static void extend_point(const zi_mixed_engine *null, const double *x, const zi_mixed_engine *wider,
                         double log_theta, double *extended)
{
    const zi_standardisation *basis = &wider->model.basis;
    int64_t kept = null->model.basis.size;
    zi_copy(extended, x, kept);
    for (int64_t j = kept; j < basis->size; j++)
        extended[j] = log_theta * basis->constant[j];
    zi_copy(extended + basis->size, x + kept, null->laplace.size - kept);
}

zic_status zi_mixed_overdispersion_score(const zic_fit *fit, const zic_design *design,
                                         zi_team *team, double *score, zic_error **error)
{
    zic_status status;
    zi_mixed_engine null, wider = {0};
    zi_response_distribution law = fit->spec.law;
    law.family = zi_fit_family(fit)->overdispersed;
    ZI_TRY(zi_mixed_engine_resume(&null, fit, design, team, error));
    ZI_TRY(zi_mixed_engine_init(&wider, &law, &fit->latent->terms, design, team, error));
    zi_copy(wider.laplace.mode, null.laplace.mode, fit->latent->terms.size);
    wider.laplace.clip_negative_curvature = null.laplace.clip_negative_curvature;
    if (fit->latent->nodes > 1)
        ZI_TRY(zi_laplace_set_nodes(&wider.laplace, fit->latent->nodes, error));
    const double *x = zi_fit_working_point(fit, &null.model.basis, &wider.pool);
    double *extended = ZI_NEW(&wider.pool, double, wider.laplace.size);
    zi_derivatives at = {.gradient =
                             ZI_NEW(&wider.pool, double, wider.laplace.size + ZI_MAX_LANES)};
    ZI_TRY(ZI_POOL_STATUS(&wider.pool, error));
    const zi_totals *totals = &null.model.totals;
    double theta = poisson_theta * (1 + totals->y_squared / fmax(totals->y, 1));
    extend_point(&null, x, &wider, log(theta), extended);
    ZI_TRY(zi_laplace_evaluate(&wider.laplace, extended, ZI_WANT_GRADIENT, &at, error));
    *score = isfinite(at.value) ? 0 : NAN;
    for (int64_t j = null.model.basis.size; j < wider.model.basis.size; j++)
        *score -= theta * wider.model.basis.constant[j] * at.gradient[j];
out:
    zi_mixed_engine_free(&wider);
    zi_mixed_engine_free(&null);
    return status;
}
