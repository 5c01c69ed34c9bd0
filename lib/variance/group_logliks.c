/* The marginal log-likelihood by independent group: the rows that share no effect with any other.
 */
#include "latent/groups.h"
#include "linalg/dense.h"
#include "method/mixed/engine.h"
#include "method/ml/rebuilt.h"
#include "method/quadrature/quadrature.h"

/* Steps for differences, in standard errors, and the most that they move a working coordinate. The
 * second differences take longer ones, as they magnify the error of the mode. */
static const double score_step = 1e-2, score_move = 1e-3;
static const double information_step = 0.1, information_move = 0.02;

typedef struct {
    zi_mixed_engine engine;
    zi_covariance covariance; /* in working coordinates */
    int64_t *of_effect;
    double *shares, *x, *moved;
} splitter;

/* by_group += scale times each group's log-likelihood at x. */
static zic_status add_groups(splitter *self, const double *x, double scale, double *by_group,
                             zic_error **error)
{
    zi_derivatives at;
    ZI_CHECK(zi_laplace_evaluate(&self->engine.laplace, x, ZI_WANT_VALUE, &at, error));
    if (!isfinite(at.value))
        return ZI_FAIL(error, ZIC_ERROR_NUMERIC,
                       "the groups' likelihoods cannot be evaluated at this fit's estimates");
    const double *weights = self->engine.latent.group_weight_by_effect;
    zi_laplace_shares(&self->engine.laplace, self->shares);
    for (int64_t e = 0; e < self->engine.latent.terms->size; e++)
        if (self->of_effect[e] >= 0)
            by_group[self->of_effect[e]] += scale * self->shares[e] * (weights ? weights[e] : 1);
    return ZIC_OK;
}

/* Central differences along column k of the root, whose length is one standard error. */
static zic_status find_scores(splitter *self, const zic_fit *fit, int64_t k, double *scores,
                              zic_error **error)
{
    const double *direction = self->covariance.dense + k * fit->size;
    double step = fmin(score_step, score_move / zi_largest(fit->size, direction));
    for (int sign = -1; sign <= 1; sign += 2) {
        zi_copy(self->moved, self->x, fit->size);
        zi_axpy(fit->size, sign * step, direction, self->moved);
        ZI_CHECK(add_groups(self, self->moved, sign / (2 * step), scores, error));
    }
    return ZIC_OK;
}

static double information_step_along(const splitter *self, int64_t k)
{
    int64_t n = self->covariance.size;
    return fmin(information_step, information_move / zi_largest(n, self->covariance.dense + k * n));
}

/* With d a step along the loadings j and k at once, 2 f(x) - f(x + d) - f(x - d) is d' W d. */
static zic_status find_information(splitter *self, const zic_fit *fit, zi_group_logliks *groups,
                                   zic_error **error)
{
    int64_t n = fit->size, rank = fit->covariance.rank, count = groups->count;
    for (int64_t j = 0; j < rank; j++)
        for (int64_t k = j; k >= 0; k--) {
            double a = information_step_along(self, j), b = information_step_along(self, k);
            double *w = groups->information + (j * rank + k) * count;
            double scale = k == j ? 1 / (a * a) : 1 / (2 * a * b);
            zi_axpy(count, 2 * scale, groups->loglik, w);
            for (int sign = -1; sign <= 1; sign += 2) {
                zi_copy(self->moved, self->x, n);
                zi_axpy(n, sign * a, self->covariance.dense + j * n, self->moved);
                zi_axpy(n, k == j ? 0 : sign * b, self->covariance.dense + k * n, self->moved);
                ZI_CHECK(add_groups(self, self->moved, -scale, w, error));
            }
            if (k == j)
                continue;
            zi_axpy(count, -scale * a * a, groups->information + j * (rank + 1) * count, w);
            zi_axpy(count, -scale * b * b, groups->information + k * (rank + 1) * count, w);
            zi_copy(groups->information + (k * rank + j) * count, w, count);
        }
    return ZIC_OK;
}

zic_status zi_fit_group_logliks(const zic_fit *fit, const zic_design *design, int want,
                                zi_team *team, zi_pool *pool, zi_group_logliks *groups,
                                zic_error **error)
{
    zic_status status;
    const zi_fitted_latent *latent = fit->latent;
    splitter self;
    zi_mixed_engine *engine = &self.engine;
    ZI_TRY(zi_mixed_engine_resume(engine, fit, design, team, error));
    *groups = (zi_group_logliks){.of_row = ZI_NEW_RAW(pool, int64_t, design->rows)};
    self.of_effect = ZI_NEW_RAW(&engine->pool, int64_t, latent->terms.size);
    self.shares = ZI_NEW_RAW(&engine->pool, double, latent->terms.size);
    self.x = zi_fit_working_point(fit, &engine->model.basis, &engine->pool);
    self.covariance = zi_fit_working_covariance(fit, &engine->model.basis, &engine->pool);
    self.moved = ZI_NEW_RAW(&engine->pool, double, fit->size);
    pool->failed |= engine->pool.failed;
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    groups->count = zi_latent_number_groups(&engine->latent, design->rows, pool, groups->of_row,
                                            self.of_effect);
    groups->loglik = ZI_NEW(pool, double, groups->count);
    int64_t rank = fit->covariance.rank;
    if (want == ZI_WANT_GRADIENT)
        groups->scores = ZI_NEW(pool, double, (groups->count * rank));
    if (want == ZI_WANT_INFORMATION)
        groups->information = ZI_NEW(pool, double, (groups->count * rank * rank));
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    if (groups->count == 1) {
        groups->loglik[0] = fit->statistics[ZIC_STATISTIC_LOGLIK];
        goto out;
    }
    ZI_TRY(add_groups(&self, self.x, 1, groups->loglik, error));
    for (int64_t k = 0; groups->scores && k < rank; k++)
        ZI_TRY(find_scores(&self, fit, k, groups->scores + k * groups->count, error));
    if (groups->information)
        ZI_TRY(find_information(&self, fit, groups, error));
out:
    zi_mixed_engine_free(engine);
    return status;
}
