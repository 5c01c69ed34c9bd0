/* With the model's covariance R R', the sandwich is R (R' M R) R', where M sums the outer products
 * of the scores of rows or clusters. That holds at a boundary too, where R has fewer columns. */
#include "variance/sandwich.h"

#include "likelihood/scores.h"
#include "linalg/dense.h"
#include "linalg/product.h"
#include "method/ml/rebuilt.h"
#include "result/fitted_latent.h"
#include "variance/robust.h"

/* The lower triangle of the n by n `meat` gains S S', for `count` columns of S. */
static void add_outer_products(int64_t n, int64_t count, const double *s, double *meat)
{
    for (const double *column = s; column < s + count * n; column += n)
        for (int64_t j = 0; j < n; j++)
            if (column[j] != 0)
                zi_axpy(n - j, column[j], column + j, meat + j * n + j);
}

/* The dense matrix M, in working coordinates. */
static zic_status fixed_meat(const zi_blocked_rows *model, const double *x, bool sampling,
                             const zi_clusters *clusters, zi_team *team, zi_pool *pool,
                             double *meat, zic_error **error)
{
    int64_t n = model->basis.size;
    zi_scores scores;
    double *sums = ZI_NEW(pool, double, (clusters->count * n));
    ZI_CHECK(zi_scores_init(&scores, model, x, team, pool, error));
    if (clusters->of_row == NULL) {
        zi_scores_outer_products(&scores, sampling, &(zi_information){n, NULL, meat});
        return ZIC_OK;
    }
    zi_scores_sum_by_cluster(&scores, clusters->of_row, sums);
    add_outer_products(n, clusters->count, sums, meat);
    zi_mirror_lower(n, meat);
    return ZIC_OK;
}

static zic_status fixed_middle(const zic_fit *fit, const zi_blocked_rows *model,
                               const zi_clusters *clusters, zi_team *team, zi_pool *pool,
                               double **middle, zic_error **error)
{
    int64_t n = fit->size;
    double *meat = ZI_NEW(pool, double, (n * n)),
           *x = zi_fit_working_point(fit, &model->basis, pool);
    const double *root = zi_fit_working_covariance(fit, &model->basis, pool).dense;
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(fixed_meat(model, x, fit->weight_kind == ZIC_WEIGHTS_SAMPLING, clusters, team, pool,
                        meat, error));
    const double *half = zi_product(pool, 'N', n, fit->covariance.rank, n, meat, root);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *middle = zi_product(pool, 'T', fit->covariance.rank, fit->covariance.rank, n, root, half);
    return ZI_POOL_STATUS(pool, error);
}

/* Sums the groups' scores by cluster. Without clusters, each group becomes one. */
static zic_status latent_middle(const zic_fit *fit, const zic_design *design, zi_clusters *clusters,
                                zi_team *team, zi_pool *pool, double **middle, zic_error **error)
{
    zi_group_logliks groups;
    ZI_CHECK(zi_fit_group_logliks(fit, design, true, team, pool, &groups, error));
    if (groups.count < 2)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "sandwich errors need independent groups, and these latent terms tie all "
                       "rows together");
    if (clusters->of_row == NULL)
        clusters->count = groups.count;
    double *sums = ZI_NEW(pool, double, (clusters->count * fit->covariance.rank));
    *middle = ZI_NEW(pool, double, (fit->covariance.rank * fit->covariance.rank));
    int64_t *cluster_of_group = ZI_NEW(pool, int64_t, groups.count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t g = 0; g < groups.count; g++)
        cluster_of_group[g] = clusters->of_row ? -1 : g;
    for (int64_t row = 0; clusters->of_row && row < design->rows; row++) {
        if (groups.of_row[row] < 0)
            continue;
        int64_t *cluster = &cluster_of_group[groups.of_row[row]];
        if (*cluster >= 0 && *cluster != clusters->of_row[row])
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "row %lld shares a latent effect with a row of another cluster; each "
                           "group must lie within one cluster",
                           (long long)row + 1);
        *cluster = clusters->of_row[row];
    }
    for (int64_t g = 0; g < groups.count; g++)
        for (int64_t k = 0; cluster_of_group[g] >= 0 && k < fit->covariance.rank; k++)
            sums[cluster_of_group[g] * fit->covariance.rank + k] +=
                groups.scores[k * groups.count + g];
    add_outer_products(fit->covariance.rank, clusters->count, sums, *middle);
    return ZIC_OK;
}

static zic_status set_sandwich(zic_fit *fit, const zi_blocked_rows *model, const zic_design *design,
                               zi_clusters clusters, zi_team *team, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    double *middle = NULL;
    ZI_TRY(fit->latent ? latent_middle(fit, design, &clusters, team, &pool, &middle, error)
                       : fixed_middle(fit, model, &clusters, team, &pool, &middle, error));
    for (int64_t k = 0; clusters.count > 0 && k < fit->covariance.rank * fit->covariance.rank; k++)
        middle[k] *= (double)clusters.count / (double)(clusters.count - 1);
    ZI_TRY(zi_fit_set_middle(fit, middle, error));
    if (clusters.count > 0) {
        zi_fit_add_note(fit, ZIC_NOTE_ERRORS,
                        "The standard errors are cluster-robust, over %lld clusters.",
                        (long long)clusters.count);
        zi_fit_set_clusters(fit, clusters.count);
    } else {
        zi_fit_add_note(fit, ZIC_NOTE_ERRORS, "The standard errors are robust (sandwich) ones.");
    }
    status = ZI_POOL_STATUS(&fit->pool, error);
out:
    zi_pool_free(&pool);
    return status;
}

zic_status zi_fit_default_errors(zic_fit *fit, const zi_blocked_rows *model,
                                 const zic_design *design, zi_team *team, zic_error **error)
{
    bool quasi = zi_fit_family(fit)->quasi;
    if ((fit->weight_kind != ZIC_WEIGHTS_SAMPLING && !quasi) ||
        fit->outcome == ZIC_OUTCOME_NOT_CONVERGED)
        return ZIC_OK;
    if (quasi)
        zi_fit_add_note(
            fit, ZIC_NOTE_ESTIMATOR,
            "This is a quasi-likelihood: it assumes only the mean, so the errors are robust "
            "and there is no log-likelihood or AIC.");
    else
        zi_fit_add_note(fit, ZIC_NOTE_WEIGHTS,
                        "With sampling weights, scaled to mean 1, the log-likelihood is a "
                        "pseudo-likelihood and its information criteria are only a rough guide.");
    return set_sandwich(fit, model, design, (zi_clusters){0}, team, error);
}

zic_status zic_fit_with_sandwich(const zic_fit *fit, const zic_design *design, const zic_spec *spec,
                                 const int32_t *clusters, int64_t length, zic_fit **robust,
                                 zic_error **error)
{
    ZI_REQUIRE_POINTER(robust);
    *robust = NULL;
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(design);
    ZI_CHECK(zi_fit_require_maximum(fit, "a sandwich covariance", error));
    zic_status status;
    zic_spec call = zi_fit_call_spec(fit, spec);
    zi_team team;
    zi_rebuilt rebuilt;
    zi_clusters numbered;
    zic_fit *copy = NULL;
    zi_spec_start_team(&call, &team);
    ZI_TRY(zi_rebuilt_init(&rebuilt, fit, design, &team, error));
    ZI_TRY(zi_clusters_init(&numbered, &rebuilt.model, design, clusters, length, &rebuilt.pass.pool,
                            error));
    ZI_TRY(zi_fit_derive_model_based(fit, &copy, error));
    ZI_TRY(set_sandwich(copy, &rebuilt.model, design, numbered, &team, error));
    *robust = copy;
    copy = NULL;
out:
    zic_fit_free(copy);
    zi_rebuilt_free(&rebuilt);
    zi_team_destroy(&team);
    return status;
}
