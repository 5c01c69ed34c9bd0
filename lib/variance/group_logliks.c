/* The marginal log-likelihood by independent group: the rows that share no effect with any other.
 */
#include "linalg/dense.h"
#include "method/mixed/engine.h"
#include "method/ml/rebuilt.h"
#include "method/quadrature/quadrature.h"

static int32_t find_root(int32_t *parent, int32_t e)
{
    while (parent[e] != e)
        e = parent[e] = parent[parent[e]];
    return e;
}

static void join(int32_t *parent, int32_t a, int32_t b)
{
    a = find_root(parent, a);
    b = find_root(parent, b);
    parent[a > b ? a : b] = a > b ? b : a;
}

/* Numbers the groups as the rows first meet them, so that all models of the same rows agree. An
 * effect that no row reaches is in none. */
static void number_groups(const zi_latent *latent, int64_t rows, int32_t *parent,
                          int64_t *of_effect, zi_group_logliks *groups)
{
    const zi_terms *terms = latent->terms;
    const zi_blocked_rows *model = latent->model;
    for (int64_t t = 0; t < terms->count; t++)
        for (int32_t k = 0, block = terms->terms[t].block; k < terms->terms[t].pattern.size; k++) {
            parent[terms->first_effect[t] + k] =
                (int32_t)terms->first_effect[t] + (block ? k - k % block : 0);
            of_effect[terms->first_effect[t] + k] = -1;
        }
    for (int64_t row = 0; row < rows; row++)
        groups->of_row[row] = -1;
    for (int64_t slot = 0; slot < model->block_count * ZI_BLOCK; slot++) {
        groups->of_row[model->source[slot]] = latent->columns[0].index[slot];
        for (int64_t k = 1; k < latent->column_count; k++)
            join(parent, latent->columns[0].index[slot], latent->columns[k].index[slot]);
    }
    for (int64_t row = 0; row < rows; row++) {
        if (groups->of_row[row] < 0)
            continue;
        int64_t *number = &of_effect[find_root(parent, (int32_t)groups->of_row[row])];
        groups->of_row[row] = *number = *number < 0 ? groups->count++ : *number;
    }
    for (int32_t e = 0; e < terms->size; e++)
        of_effect[e] = of_effect[find_root(parent, e)];
}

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
    zi_laplace_shares(&self->engine.laplace, self->shares);
    for (int64_t e = 0; e < self->engine.latent.terms->size; e++)
        if (self->of_effect[e] >= 0)
            by_group[self->of_effect[e]] += scale * self->shares[e];
    return ZIC_OK;
}

/* Central differences along column k of the root, whose length is one standard error. */
static zic_status find_scores(splitter *self, const zic_fit *fit, int64_t k, double *scores,
                              zic_error **error)
{
    const double *direction = self->covariance.dense + k * fit->size;
    double step = fmin(1e-2, 1e-3 / zi_largest(fit->size, direction));
    for (int sign = -1; sign <= 1; sign += 2) {
        zi_copy(self->moved, self->x, fit->size);
        zi_axpy(fit->size, sign * step, direction, self->moved);
        ZI_CHECK(add_groups(self, self->moved, sign / (2 * step), scores, error));
    }
    return ZIC_OK;
}

zic_status zi_fit_group_logliks(const zic_fit *fit, const zic_design *design, bool scores,
                                zi_team *team, zi_pool *pool, zi_group_logliks *groups,
                                zic_error **error)
{
    zic_status status;
    const zi_fitted_latent *latent = fit->latent;
    splitter self;
    zi_mixed_engine *engine = &self.engine;
    ZI_TRY(zi_mixed_engine_resume(engine, fit, design, team, error));
    *groups = (zi_group_logliks){.of_row = ZI_NEW_RAW(pool, int64_t, design->rows)};
    int32_t *parent = ZI_NEW_RAW(&engine->pool, int32_t, latent->terms.size);
    self.of_effect = ZI_NEW_RAW(&engine->pool, int64_t, latent->terms.size);
    self.shares = ZI_NEW_RAW(&engine->pool, double, latent->terms.size);
    self.x = zi_fit_working_point(fit, &engine->model.basis, &engine->pool);
    self.covariance = zi_fit_working_covariance(fit, &engine->model.basis, &engine->pool);
    self.moved = ZI_NEW_RAW(&engine->pool, double, fit->size);
    pool->failed |= engine->pool.failed;
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    number_groups(&engine->latent, design->rows, parent, self.of_effect, groups);
    groups->loglik = ZI_NEW(pool, double, groups->count);
    groups->scores = scores ? ZI_NEW(pool, double, (groups->count * fit->covariance.rank)) : NULL;
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    if (groups->count == 1) {
        groups->loglik[0] = fit->statistics[ZIC_STATISTIC_LOGLIK];
        goto out;
    }
    ZI_TRY(add_groups(&self, self.x, 1, groups->loglik, error));
    for (int64_t k = 0; scores && k < fit->covariance.rank; k++)
        ZI_TRY(find_scores(&self, fit, k, groups->scores + k * groups->count, error));
out:
    zi_mixed_engine_free(engine);
    return status;
}
