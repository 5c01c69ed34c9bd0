#include "method/mixed/engine.h"

#include "latent/groups.h"
#include "linalg/dense.h"
#include "method/propagation/propagation.h"
#include "method/quadrature/quadrature.h"
#include "result/field_limits.h"

zic_status zi_mixed_engine_init(zi_mixed_engine *self, const zi_response_distribution *law,
                                const zi_terms *terms, const zic_design *design, zi_team *team,
                                zic_error **error)
{
    *self = (zi_mixed_engine){0};
    ZI_CHECK(zi_blocked_rows_init(&self->model, law, design, ZI_COLUMNS_STANDARDISED, team, error));
    ZI_CHECK(zi_latent_init(&self->latent, &self->pool, &self->model, terms, design, error));
    ZI_CHECK(zi_latent_weigh_groups(&self->latent, &self->model, design, &self->pool, error));
    return zi_laplace_init_for_maximum(&self->laplace, &self->latent, team, error);
}

zic_status zi_mixed_engine_resume(zi_mixed_engine *self, const zic_fit *fit,
                                  const zic_design *design, zi_team *team, zic_error **error)
{
    const zi_fitted_latent *latent = fit->latent;
    ZI_CHECK(zi_mixed_engine_init(self, &fit->spec.law, &latent->terms, design, team, error));
    ZI_REQUIRE(self->model.digest == fit->digest && self->laplace.size == fit->size,
               "the design is not the one that was fitted");
    zi_copy(self->laplace.mode, latent->mean, latent->terms.size);
    self->laplace.clip_negative_curvature = latent->clip_negative_curvature;
    if (fit->spec.method == ZIC_METHOD_EP)
        zi_laplace_set_propagation(&self->laplace, true);
    for (int j = 0; j < ZI_DESIGN_PARTS; j++)
        self->laplace.site_nodes[j] = (int)zi_min(latent->site_nodes[j], ZI_MOST_SITE_NODES);
    if (latent->nodes <= 1)
        return ZIC_OK;
    ZI_CHECK(zi_quadrature_check(&latent->terms, design, latent->nodes, error));
    return zi_laplace_set_nodes(&self->laplace, latent->nodes, error);
}

void zi_mixed_engine_free(zi_mixed_engine *self)
{
    zi_laplace_free(&self->laplace);
    zi_blocked_rows_free(&self->model);
    zi_pool_free(&self->pool);
}

zic_status zi_fit_report_hypers(zic_fit *fit, const bool *confounded, zi_pool *pool,
                                zic_error **error)
{
    zi_fitted_latent *latent = fit->latent;
    const zi_terms *terms = &latent->terms;
    int64_t m = terms->hyper_count, p = fit->size - m;
    double *moved = ZI_NEW(pool, double, m), *up = ZI_NEW(pool, double, m),
           *down = ZI_NEW(pool, double, m);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_copy(latent->hyper, fit->estimate + p, m);
    ZI_CHECK(zi_fit_find_term_limits(fit, confounded, error));
    for (int64_t k = 0; k < fit->covariance.rank; k++) {
        zi_copy(latent->hyper_root + k * m, fit->covariance.dense + k * fit->size + p, m);
        zi_fill(fit->covariance.dense + k * fit->size + p, 0, m);
    }
    const double step = 1e-6; /* of central differences, in coordinates of order 1 */
    for (int64_t h = 0; h < m; h++) {
        zi_copy(moved, latent->hyper, m);
        moved[h] += step;
        zi_terms_natural(terms, moved, up);
        moved[h] = latent->hyper[h] - step;
        zi_terms_natural(terms, moved, down);
        for (int64_t j = 0; j < m; j++)
            for (int64_t k = 0; fit->flags[p + j] == ZIC_FLAG_NONE && k < fit->covariance.rank; k++)
                fit->covariance.dense[k * fit->size + p + j] +=
                    (up[j] - down[j]) / (2 * step) * latent->hyper_root[k * m + h];
    }
    return ZIC_OK;
}

/* The conditional modes. Their variance is H^-1, and what the parameters' errors move them by. */
static zic_status report_effects(zi_laplace *laplace, const double *working_root, zic_fit *fit,
                                 zic_error **error)
{
    zi_fitted_latent *latent = fit->latent;
    int64_t n = latent->terms.size;
    const double *sensitivity;
    ZI_CHECK(zi_laplace_select(laplace, error));
    ZI_CHECK(zi_laplace_sensitivity(laplace, &sensitivity, error));
    zi_copy(latent->mean, laplace->mode, n);
    int64_t strip = zi_max(ZI_SERIAL_GEMM / (fit->size * fit->size), 64);
    for (int64_t e = 0; e < n && fit->covariance.rank > 0; e += strip)
        zi_gemm('N', 'N', zi_min(strip, n - e), fit->covariance.rank, fit->size, 1, sensitivity + e,
                n, working_root, fit->size, 0, latent->root + e, n);
    for (int64_t k = 0; k < fit->covariance.rank; k++)
        zi_terms_add_squares(&latent->terms, 1, latent->root + k * n, latent->sd);
    if (zi_factor_iterative(laplace->factor))
        ZI_CHECK(zi_factor_select_inverse(laplace->factor, laplace->covariance, error));
    zi_terms_add_variances(&latent->terms, 1, &laplace->pattern, laplace->covariance, latent->sd);
    for (int64_t e = 0; e < n; e++)
        latent->sd[e] = sqrt(latent->sd[e]);
    latent->skew = ZI_NEW(&fit->pool, double, n);
    ZI_CHECK(ZI_POOL_STATUS(&fit->pool, error));
    ZI_CHECK(zi_laplace_mean_shift(laplace, latent->skew, error));
    for (int j = 0; laplace->propagates && j < ZI_DESIGN_PARTS; j++)
        latent->site_nodes[j] = laplace->site_nodes[j];
    latent->clip_negative_curvature = laplace->clip_negative_curvature;
    return zi_fit_set_latent_hessian(fit, &laplace->pattern, laplace->hessian, error);
}

zic_status zi_fit_set_marginal(zic_fit *fit, zi_marginal_maximum *maximum, zic_error **error)
{
    zi_laplace *laplace = maximum->laplace;
    const zi_terms *terms = laplace->latent->terms;
    ZI_CHECK(zi_fit_add_latent(fit, terms, error));
    ZI_CHECK(zi_fit_report_hypers(fit, maximum->confounded, &maximum->pool, error));
    zi_derivatives at;
    ZI_CHECK(zi_laplace_evaluate(laplace, maximum->search.x, ZI_WANT_VALUE, &at, error));
    if (isfinite(at.value))
        return report_effects(laplace, maximum->inference.covariance.dense, fit, error);
    zi_fill(fit->latent->mean, NAN, terms->size);
    zi_fill(fit->latent->sd, NAN, terms->size);
    return ZIC_OK;
}
