#include "method/mixed/engine.h"

#include "linalg/dense.h"
#include "method/quadrature/quadrature.h"
#include "result/field_limits.h"
#include "terms/grouped/grouped.h"

/* A standard deviation below this, per unit of its covariate, is 0. */
static const double least_sd = 1e-3;

zic_status zi_mixed_engine_init(zi_mixed_engine *self, const zi_response_distribution *law,
                                const zi_terms *terms, const zic_design *design, zi_team *team,
                                zic_error **error)
{
    *self = (zi_mixed_engine){0};
    ZI_CHECK(zi_blocked_rows_init(&self->model, law, design, ZI_COLUMNS_STANDARDISED, team, error));
    ZI_CHECK(zi_latent_init(&self->latent, &self->pool, &self->model, terms, design, error));
    return zi_laplace_init(&self->laplace, &self->latent, team, error);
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

/* Puts the entries of L that have come to 0 exactly there. Returns whether L L' is singular. */
static bool settle_root(const zi_term *term, double *hyper)
{
    bool singular = false;
    for (int64_t k = 0; k < term->block; k++)
        singular |= fabs(hyper[k]) < least_sd;
    for (int64_t h = 0; singular && h < term->hyper_count; h++)
        hyper[h] = fabs(hyper[h]) < least_sd ? 0 : hyper[h];
    return singular;
}

/* Flags what puts a grouped term's covariance on its boundary. */
static void flag_singular(zic_fit *fit, const zi_term *term, const double *hyper, int64_t first)
{
    const double *natural = fit->estimate + first;
    int32_t *flags = fit->flags + first;
    bool explained[ZI_MOST_GROUP_EFFECTS] = {0};
    for (int64_t h = 0; h < term->hyper_count; h++) {
        int i, j;
        zi_grouped_place(term->block, h, &i, &j);
        bool vanishes = natural[i] == 0 || natural[j] == 0,
             perfect = i != j && fabs(natural[h]) > 1 - 1e-9;
        bool combined = j == i - 1 && hyper[i] == 0 && !explained[i] && !vanishes && !perfect;
        explained[i] |= natural[i] == 0 || perfect;
        flags[h] = vanishes || perfect || combined ? ZIC_FLAG_BOUNDARY : ZIC_FLAG_NONE;
        if (vanishes && i == j)
            zi_fit_add_note(fit, ZIC_NOTE_BOUNDARY,
                            "`%s` is 0: the groups differ no more than chance would make them. The "
                            "likelihood and errors are those of the model without this effect.",
                            fit->names[first + h]);
        else if (perfect)
            zi_fit_add_note(fit, ZIC_NOTE_BOUNDARY,
                            "`%s` is %.0f: one effect is a multiple of the other. The likelihood "
                            "and errors are those of that simpler model.",
                            fit->names[first + h], natural[h]);
        else if (combined)
            zi_fit_add_note(
                fit, ZIC_NOTE_BOUNDARY,
                "The covariance of `%s` is singular: one effect is a combination of the others, "
                "which fixes `%s`. The likelihood and errors are those of that simpler model.",
                term->label, fit->names[first + h]);
    }
    zi_fit_reach_boundary(fit);
}

/* Turns the fit's hyperparameters, and their rows of its root, from working to natural values. */
static zic_status report_hypers(zic_fit *fit, const bool *confounded, zi_pool *pool,
                                zic_error **error)
{
    zi_fitted_latent *latent = fit->latent;
    const zi_terms *terms = &latent->terms;
    int64_t m = terms->hyper_count, p = fit->size - m;
    double *moved = ZI_NEW(pool, double, m), *up = ZI_NEW(pool, double, m),
           *down = ZI_NEW(pool, double, m);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_copy(latent->hyper, fit->estimate + p, m);
    for (int64_t t = 0; t < terms->count; t++) {
        const zi_term *term = &terms->terms[t];
        int64_t first = p + terms->first_hyper[t];
        double *hyper = latent->hyper + terms->first_hyper[t];
        bool singular = zi_term_is_root(term) && settle_root(term, hyper);
        zi_term_natural(term, hyper, fit->estimate + first);
        if (confounded[t]) {
            zi_fit_add_note(
                fit, ZIC_NOTE_NOT_IDENTIFIED,
                "The rows cannot determine the variances and correlations of `%s`: a "
                "slope's covariate is constant within groups or repeats another, or two "
                "terms share their groups. Other values fit as well as those shown, so "
                "simplify the term. The likelihood and the coefficients stand.",
                term->label);
            continue;
        }
        if (singular)
            flag_singular(fit, term, hyper, first);
        for (int64_t j = first; !singular && j < first + term->hyper_count; j++)
            if (fit->flags[j] != ZIC_FLAG_NONE && !zi_fit_explain_field_limit(fit, term, first, j))
                zi_fit_add_note(fit, ZIC_NOTE_BOUNDARY,
                                "The likelihood is flat in `%s`: it is at a limit, or the rows "
                                "cannot tell it from another parameter.",
                                fit->names[j]);
    }
    for (int64_t k = 0; k < fit->rank; k++) {
        zi_copy(latent->hyper_root + k * m, fit->root + k * fit->size + p, m);
        zi_fill(fit->root + k * fit->size + p, 0, m);
    }
    double step = 1e-6;
    for (int64_t h = 0; h < m; h++) {
        zi_copy(moved, latent->hyper, m);
        moved[h] += step;
        zi_terms_natural(terms, moved, up);
        moved[h] = latent->hyper[h] - step;
        zi_terms_natural(terms, moved, down);
        for (int64_t j = 0; j < m; j++)
            for (int64_t k = 0; fit->flags[p + j] == ZIC_FLAG_NONE && k < fit->rank; k++)
                fit->root[k * fit->size + p + j] +=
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
    for (int64_t e = 0; e < n && fit->rank > 0; e += strip)
        zi_gemm('N', 'N', zi_min(strip, n - e), fit->rank, fit->size, 1, sensitivity + e, n,
                working_root, fit->size, 0, latent->root + e, n);
    for (int64_t k = 0; k < fit->rank; k++)
        zi_terms_add_squares(&latent->terms, 1, latent->root + k * n, latent->sd);
    zi_terms_add_variances(&latent->terms, 1, &laplace->pattern, laplace->covariance, latent->sd);
    for (int64_t e = 0; e < n; e++)
        latent->sd[e] = sqrt(latent->sd[e]);
    latent->clip_negative_curvature = laplace->clip_negative_curvature;
    return zi_fit_set_latent_hessian(fit, &laplace->pattern, laplace->hessian, error);
}

zic_status zi_fit_set_marginal(zic_fit *fit, zi_marginal_maximum *maximum, zic_error **error)
{
    zi_laplace *laplace = maximum->laplace;
    const zi_terms *terms = laplace->latent->terms;
    ZI_CHECK(zi_fit_add_latent(fit, terms, error));
    ZI_CHECK(report_hypers(fit, maximum->confounded, &maximum->pool, error));
    zi_derivatives at;
    ZI_CHECK(zi_laplace_evaluate(laplace, maximum->search.x, ZI_WANT_VALUE, &at, error));
    if (isfinite(at.value))
        return report_effects(laplace, maximum->inference.working_root, fit, error);
    zi_fill(fit->latent->mean, NAN, terms->size);
    zi_fill(fit->latent->sd, NAN, terms->size);
    return ZIC_OK;
}
