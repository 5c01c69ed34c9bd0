/* A curve's coefficients are its fixed ones and its effects. Given the hyperparameters they have a
 * covariance V, and with the effects' precision Q, F = I - V Q says how far each follows the data.
 * The effective degrees of freedom are tr F, and the rank of the test is tr (2 F - F^2). */
#include "latent/crossed.h"
#include "linalg/dense.h"
#include "result/small_sample.h"
#include "result/smooths.h"

typedef struct {
    zi_pool pool;
    zic_fit *fit;
    zi_precisions precisions;
    zi_factor *factor; /* of the effects' information; NULL if the fit has none */
    bool definite;
    zi_qr hypers;
    bool retests; /* the degrees of freedom are known, and the errors are robust */
} summariser;

static zic_status factorise(summariser *self, const double *values, zic_error **error)
{
    const zi_fitted_latent *latent = self->fit->latent;
    if (self->factor == NULL)
        ZI_CHECK(zi_terms_new_factor(&latent->terms, &latent->pattern, &self->pool, &self->factor,
                                     error));
    return zi_factor_update(self->factor, values, &self->definite, error);
}

static zic_status prepare(summariser *self, zic_error **error)
{
    const zi_fitted_latent *latent = self->fit->latent;
    ZI_CHECK(zi_precisions_init(&self->precisions, &self->pool, &latent->terms, error));
    ZI_CHECK(zi_precisions_update(&self->precisions, latent->hyper, false, error));
    self->hypers = zi_fit_hyper_directions(self->fit, &self->pool);
    self->definite = true;
    if (latent->hessian)
        ZI_CHECK(factorise(self, latent->hessian, error));
    return ZI_POOL_STATUS(&self->pool, error);
}

/* One curve's coefficients that are not aliased, the fixed ones first. */
typedef struct {
    int64_t fixed, count, first_effect;
    int64_t parameter[4]; /* of each fixed one */
    int64_t *function;    /* of the basis, for each */
    bool at_limit;
    const double *q;
} curve;

static curve find_curve(const summariser *self, int64_t t, int64_t index, zi_pool *pool)
{
    const zic_fit *fit = self->fit;
    const zi_smooth *smooth = zi_smooth_of(&fit->latent->terms.terms[t]);
    const zi_smooth_basis *basis = &smooth->basis;
    curve found = {.first_effect = fit->latent->terms.first_effect[t] + index * basis->size,
                   .function = ZI_NEW(pool, int64_t, zi_smooth_basis_functions(basis)),
                   .q = self->precisions.q[t].values + index * basis->size};
    int64_t first = !smooth->has_level;
    int64_t j =
        fit->first[smooth->part] + smooth->first_column + index * zi_smooth_fixed_columns(smooth);
    for (int64_t f = first; f < zi_smooth_basis_functions(basis) && !pool->failed; f++, j++) {
        if (f < basis->free_count && fit->flags[j] == ZIC_FLAG_ALIASED)
            continue;
        if (f < basis->free_count) {
            found.at_limit |= fit->flags[j] != ZIC_FLAG_NONE;
            found.parameter[found.fixed++] = j;
        }
        found.function[found.count++] = f;
    }
    return found;
}

/* The small-sample correction that the tests take: that of clusters, and none for few groups. */
static zi_small_sample correction_of(const summariser *self)
{
    const zi_small_sample *small = self->retests ? self->fit->small_sample : NULL;
    return small ? *small : (zi_small_sample){.df = INFINITY};
}

/* V, from the loadings that move no hyperparameter and from the effects' inverse information. */
static void find_covariance(const summariser *self, const curve *own, zi_pool *pool, double *v)
{
    int64_t rank = self->fit->covariance.rank, total = self->fit->latent->terms.size;
    int64_t n = own->count, size = n - own->fixed;
    const double *middle = correction_of(self).covariance;
    double *loadings = ZI_NEW(pool, double, rank *n), *widened = ZI_NEW(pool, double, rank *n);
    double *solved = ZI_NEW(pool, double, total), *effects = v + own->fixed * (n + 1);
    if (pool->failed)
        return;
    for (int64_t j = 0; j < n; j++)
        zi_fit_conditional_loadings(self->fit, &self->hypers,
                                    j < own->fixed ? own->parameter[j]
                                                   : -1 - (own->first_effect + j - own->fixed),
                                    loadings + j * rank);
    if (middle)
        zi_gemm('N', 'N', rank, n, rank, 1, middle, rank, loadings, rank, 0, widened, rank);
    zi_gemm('T', 'N', n, n, rank, 1, loadings, rank, middle ? widened : loadings, rank, 0, v, n);
    for (int64_t j = 0; self->factor && j < size; j++) {
        zi_fill(solved, 0, total);
        solved[own->first_effect + j] = 1;
        zi_factor_solve(self->factor, 1, solved);
        zi_axpy(size, 1, solved + own->first_effect, effects + j * n);
    }
}

/* Returns the test's rank, and sets the degrees of freedom of the effects. */
static double find_degrees(const curve *own, const double *v, double *edf)
{
    int64_t n = own->count, size = n - own->fixed;
    const double *effects = v + own->fixed * (n + 1);
    double rank = (double)n, trace = (double)size;
    for (int64_t j = 0; j < size; j++) {
        trace -= own->q[j] * effects[j * n + j];
        for (int64_t i = 0; i < size; i++)
            rank -= own->q[i] * effects[j * n + i] * own->q[j] * effects[j * n + i];
    }
    *edf = trace < 0 ? 0 : trace;
    return fmax(rank, (double)own->fixed + *edf);
}

static zic_status summarise_curve(const summariser *self, int64_t t, int64_t index, double *values,
                                  double *effect_df, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    const zic_fit *fit = self->fit;
    const zi_smooth *smooth = zi_smooth_of(&fit->latent->terms.terms[t]);
    curve own = find_curve(self, t, index, &pool);
    int64_t n = own.count, functions = zi_smooth_basis_functions(&smooth->basis);
    double *v = ZI_NEW(&pool, double, n *n), *gram = ZI_NEW(&pool, double, n *n);
    double *coefficients = ZI_NEW(&pool, double, n), edf = 0;
    if (!pool.failed)
        find_covariance(self, &own, &pool, v);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    double rank = self->retests ? values[ZI_CURVE_TEST_DF] : find_degrees(&own, v, &edf);
    if (!self->retests)
        values[ZI_CURVE_EDF] = (double)own.fixed + edf;
    *effect_df += edf;
    values[ZI_CURVE_STATISTIC] = values[ZI_CURVE_P] = NAN;
    for (int64_t j = 0; j < n; j++) {
        coefficients[j] = j < own.fixed ? fit->estimate[own.parameter[j]]
                                        : fit->latent->mean[own.first_effect + j - own.fixed];
        for (int64_t i = 0; i < n; i++)
            gram[j * n + i] =
                smooth->grams[(index * functions + own.function[j]) * functions + own.function[i]];
    }
    if (!own.at_limit && fit->outcome != ZIC_OUTCOME_NOT_CONVERGED)
        status =
            zi_test_curve(n, coefficients, v, gram, rank, correction_of(self).df, values, error);
out:
    zi_pool_free(&pool);
    return status;
}

/* What integrating the smooths' effects u out took from the log-likelihood:
 * (u' Q u - log det Q + log det H - log det H_rest) / 2, where H_rest is the other effects'
 * information. It overwrites the factor. */
static zic_status find_integration_cost(summariser *self, double *cost, zic_error **error)
{
    const zi_fitted_latent *latent = self->fit->latent;
    const zi_terms *terms = &latent->terms;
    const zi_pattern *pattern = &latent->pattern;
    bool *is_smooth = ZI_NEW(&self->pool, bool, terms->size);
    double *rest = ZI_NEW_RAW(&self->pool, double, zi_pattern_entries(pattern));
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    double twice = zi_factor_log_det(self->factor);
    for (int64_t t = 0; t < terms->count; t++) {
        const zi_term *term = &terms->terms[t];
        const double *u = latent->mean + terms->first_effect[t];
        if (zi_smooth_of(term) == NULL)
            continue;
        memset(is_smooth + terms->first_effect[t], true, (size_t)term->pattern.size);
        twice += zi_sparse_form(&term->pattern, self->precisions.q[t].values, u, u) -
                 self->precisions.q[t].log_det;
    }
    for (int32_t j = 0; j < pattern->size; j++)
        for (int32_t e = pattern->start[j]; e < pattern->start[j + 1]; e++)
            rest[e] = is_smooth[j] || is_smooth[pattern->row[e]] ? pattern->row[e] == j
                                                                 : latent->hessian[e];
    ZI_CHECK(factorise(self, rest, error));
    *cost = self->definite ? (twice - zi_factor_log_det(self->factor)) / 2 : NAN;
    return ZIC_OK;
}

static zic_status summarise(summariser *self, zic_error **error)
{
    zic_fit *fit = self->fit;
    const zi_terms *terms = &fit->latent->terms;
    int64_t length = zi_fit_curve_count(fit) * ZI_CURVE_VALUES;
    const double *known = fit->latent->curves;
    double *values = fit->latent->curves = ZI_NEW_RAW(&fit->pool, double, length);
    ZI_CHECK(ZI_POOL_STATUS(&fit->pool, error));
    if (self->retests)
        zi_copy(values, known, length);
    else
        zi_fill(values, NAN, length);
    if (zi_fit_is_posterior(fit))
        return ZIC_OK;
    ZI_CHECK(prepare(self, error));
    if (!self->definite)
        return ZIC_OK;
    /* A curve's degrees of freedom replace the count of its smoothing parameters. */
    double added_df = 0, cost = NAN;
    for (int64_t t = 0; t < terms->count; t++) {
        const zi_smooth *smooth = zi_smooth_of(&terms->terms[t]);
        for (int64_t c = 0; smooth && c < smooth->curves; c++, values += ZI_CURVE_VALUES)
            ZI_CHECK(summarise_curve(self, t, c, values, &added_df, error));
        added_df -= smooth ? (double)terms->terms[t].hyper_count : 0;
    }
    if (self->retests || self->factor == NULL)
        return ZIC_OK;
    ZI_CHECK(find_integration_cost(self, &cost, error));
    fit->latent->curve_loglik = cost;
    fit->latent->curve_df = added_df;
    const double *statistics = fit->statistics;
    zi_fit_set_degrees(fit, statistics[ZIC_STATISTIC_LOGLIK] + cost,
                       statistics[ZIC_STATISTIC_DF] + added_df,
                       statistics[ZIC_STATISTIC_EFFECTIVE_DF] + added_df);
    return ZIC_OK;
}

static zic_status run(summariser self, zic_error **error)
{
    zic_status status = summarise(&self, error);
    zi_pool_free(&self.pool);
    return status;
}

zic_status zi_fit_summarise_smooths(zic_fit *fit, zic_error **error)
{
    return run((summariser){.fit = fit}, error);
}

zic_status zi_fit_retest_smooths(zic_fit *fit, zic_error **error)
{
    return run((summariser){.fit = fit, .retests = true}, error);
}
