#include "variance/smooth_scores.h"

#include "linalg/dense.h"
#include "linalg/factor.h"
#include "result/small_sample.h"
#include "result/smooths.h"
#include "variance/robust.h"

/* A copy of a matrix with more columns, which are 0. */
static double *widen(zi_pool *pool, const double *a, int64_t rows, int64_t columns, int64_t more)
{
    double *wider = ZI_NEW(pool, double, rows *(columns + more));
    if (!pool->failed && columns > 0)
        zi_copy(wider, a, rows * columns);
    return wider;
}

static zic_status load_effects(zic_fit *fit, zi_pool *scratch, zic_error **error)
{
    zi_pool *pool = &fit->pool;
    int64_t m = fit->latent->terms.size, rank = fit->covariance.rank;
    zi_fitted_latent *latent = zi_pool_copy(pool, fit->latent, 1, sizeof *latent);
    double *work = ZI_NEW(scratch, double, 2 * m);
    const double *root = zi_covariance_factor(&fit->covariance, scratch);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(ZI_POOL_STATUS(scratch, error));
    zi_covariance covariance = {fit->size, rank + m, widen(pool, root, fit->size, rank, m)};
    latent->root = widen(pool, latent->root, m, rank, m);
    latent->hyper_root = widen(pool, latent->hyper_root, latent->terms.hyper_count, rank, m);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_factor *factor;
    bool definite;
    ZI_CHECK(zi_factor_new(scratch, &latent->pattern, NULL, NULL, &factor, error));
    ZI_CHECK(zi_factor_update(factor, latent->hessian, &definite, error));
    if (!definite)
        return ZI_FAIL(error, ZIC_ERROR_NUMERIC, "the smooths have no finite covariance");
    for (int64_t j = 0; j < m; j++) {
        double *column = latent->root + (rank + j) * m;
        column[j] = 1;
        zi_factor_apply_root(factor, 'N', column, work);
    }
    latent->hessian = NULL;
    zi_fit_set_small_sample(fit, NULL);
    fit->covariance = covariance;
    fit->latent = latent;
    return ZIC_OK;
}

zic_status zi_fit_load_effects(zic_fit *fit, zic_error **error)
{
    zi_pool scratch = {0};
    zic_status status = fit->latent->hessian ? load_effects(fit, &scratch, error) : ZIC_OK;
    zi_pool_free(&scratch);
    return status;
}

/* The fixed model's columns. Each of its coefficients is a parameter of the fit, or else the
 * effect -1 - source. */
typedef struct {
    zic_design *design;
    int64_t count, *source;
} fixed_model;

/* Appends a column of Z to its part: one function of a basis, on each curve's rows. */
static void append_function(fixed_model *self, const zi_smooth *smooth, int64_t first,
                            const zi_z_column *z, zi_column_group *group, zi_pool *pool)
{
    int64_t rows = self->design->rows, size = smooth->basis.size;
    int32_t *codes = smooth->curves > 1 ? ZI_NEW_RAW(pool, int32_t, rows) : NULL;
    for (int64_t i = 0; codes && i < rows; i++)
        codes[i] = (int32_t)((z->index[i] - first) / size);
    *group = (zi_column_group){{z->value, 1}, codes, smooth->curves};
    for (int64_t c = 0; c < smooth->curves; c++)
        self->source[self->count++] = -1 - (first + c * size);
}

static void extend_part(fixed_model *self, const zi_terms *terms, const zi_map *map, int32_t part,
                        zi_pool *pool)
{
    zi_design_part *columns = &self->design->parts[part];
    zi_column_group *groups =
        ZI_NEW(pool, zi_column_group, columns->group_count + map->column_count);
    const char **names = ZI_NEW(pool, const char *, columns->width + terms->size);
    if (pool->failed)
        return;
    for (int64_t g = 0; g < columns->group_count; g++)
        groups[g] = columns->groups[g];
    const zi_z_column *z = map->columns;
    for (int64_t t = 0; t < terms->count; t++) {
        const zi_smooth *smooth = zi_smooth_of(&terms->terms[t]);
        for (int64_t j = 0; smooth->part == part && j < smooth->basis.size; j++) {
            append_function(self, smooth, terms->first_effect[t] + j, z + j,
                            &groups[columns->group_count++], pool);
            columns->width += smooth->curves;
        }
        z += smooth->basis.size;
    }
    for (int64_t j = 0; j < columns->width; j++)
        names[j] = "a column";
    columns->groups = groups;
    columns->names = names;
}

static zic_status make_design(fixed_model *self, const zic_fit *fit, const zic_design *design,
                              zi_pool *pool, zic_error **error)
{
    const zi_terms *terms = &fit->latent->terms;
    zi_map map;
    ZI_CHECK(zi_terms_map(terms, design, NULL, NULL, pool, &map, error));
    *self = (fixed_model){zi_design_view(design, pool), 0,
                          ZI_NEW(pool, int64_t, fit->size + terms->size)};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    self->design->latent_count = 0;
    for (int32_t k = 0; k < ZI_PREDICTORS; k++) {
        for (int64_t j = fit->first[k]; j < fit->first[k + 1]; j++)
            self->source[self->count++] = j;
        if (k < ZI_DESIGN_PARTS)
            extend_part(self, terms, &map, k, pool);
    }
    return ZI_POOL_STATUS(pool, error);
}

/* Makes `view` the fixed model's fit, whose loadings leave the hyperparameters where they are.
 * In the fit's loadings, `prior` gains Q and `moved` the projection onto the other directions. */
static zic_status fill_view(zic_fit *view, const zic_fit *fit, const fixed_model *model,
                            double *prior, double *moved, zic_error **error)
{
    const zi_fitted_latent *latent = fit->latent;
    zi_pool *pool = &view->pool;
    int64_t n = model->count, m = latent->terms.size, rank = fit->covariance.rank;
    zi_precisions precisions;
    ZI_CHECK(zi_precisions_init(&precisions, pool, &latent->terms, error));
    ZI_CHECK(zi_precisions_update(&precisions, latent->hyper, false, error));
    zi_qr hypers = zi_fit_hyper_directions(fit, pool);
    double *root = ZI_NEW(pool, double, n *rank), *row = ZI_NEW(pool, double, rank);
    double *estimate = ZI_NEW(pool, double, n), *q = ZI_NEW(pool, double, m);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t t = 0; t < latent->terms.count; t++)
        zi_copy(q + latent->terms.first_effect[t], precisions.q[t].values,
                latent->terms.terms[t].pattern.size);
    for (int64_t j = 0; j < n; j++) {
        int64_t source = model->source[j], effect = -1 - source;
        estimate[j] = source >= 0 ? fit->estimate[source] : latent->mean[effect];
        zi_fit_conditional_loadings(fit, &hypers, source, row);
        for (int64_t k = 0; k < rank; k++)
            root[k * n + j] = row[k];
        for (int64_t k = 0; source < 0 && k < rank; k++)
            zi_axpy(rank, q[effect] * row[k], row, prior + k * rank);
    }
    zi_gemm('N', 'T', rank, rank, hypers.rank, 1, hypers.q, rank, hypers.q, rank, 1, moved, rank);
    view->latent = NULL;
    view->size = n;
    view->estimate = estimate;
    view->covariance = (zi_covariance){n, rank, root};
    return ZIC_OK;
}

static void add_prior(zi_unit_scores *units, const zic_fit *fit, const double *prior,
                      const double *moved)
{
    int64_t rank = fit->covariance.rank;
    double scores = 0;
    for (int64_t k = 0; k < rank * rank; k += rank + 1) {
        scores += units->variance[k];
        units->prior_loadings += prior[k] + moved[k];
    }
    bool scaled = zi_fit_family(fit)->quasi || fit->weight_kind == ZIC_WEIGHTS_SAMPLING;
    double scale = scaled ? scores / fmax((double)rank - units->prior_loadings, 1) : 1;
    zi_axpy(rank * rank, scale, prior, units->variance);
    zi_axpy(rank * rank, 1, moved, units->variance);
    for (int64_t k = 0; k < rank * rank; k += rank + 1)
        units->prior_trace += scale * prior[k] + moved[k];
}

zic_status zi_smooth_scores_find(zi_unit_scores *units, const zic_fit *fit,
                                 const zic_design *design, zi_team *team, zi_pool *pool,
                                 zic_error **error)
{
    zic_status status;
    zic_fit *view = NULL;
    fixed_model fixed;
    zi_blocked_rows model = {0};
    int64_t rank = fit->covariance.rank;
    double *prior = ZI_NEW(pool, double, rank *rank);
    double *moved = ZI_NEW(pool, double, rank *rank);
    ZI_TRY(make_design(&fixed, fit, design, pool, error));
    ZI_TRY(zi_fit_derive(fit, &view, error));
    ZI_TRY(fill_view(view, fit, &fixed, prior, moved, error));
    ZI_TRY(zi_blocked_rows_init(&model, &fit->spec.law, fixed.design, ZI_COLUMNS_AS_GIVEN, team,
                                error));
    ZI_TRY(zi_unit_scores_find(units, view, &model, fixed.design, team, pool, error));
    add_prior(units, fit, prior, moved);
out:
    zi_blocked_rows_free(&model);
    zic_fit_free(view);
    return status;
}
