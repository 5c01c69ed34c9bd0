#include "variance/unit_scores.h"

#include "base/memory.h"
#include "likelihood/scores.h"
#include "linalg/dense.h"
#include "linalg/product.h"
#include "method/ml/rebuilt.h"
#include "result/fitted_latent.h"
#include "variance/absorbed_scores.h"

enum {
    /* From here the jackknife and the sandwich agree, unless a few clusters hold most rows. */
    MANY_DEGREES_OF_FREEDOM = 100,
    /* A replicate costs an eigendecomposition, and in a mixed model the information costs a
     * likelihood for each pair of parameters. */
    MOST_FIXED_PARAMETERS = 300,
    MOST_MIXED_PARAMETERS = 40,
    /* A cluster's share of the information needs only about a digit, which so many blocks give. */
    BLOCKS_FOR_EACH_CLUSTER = 20
};

bool zi_wants_jackknife(const zi_unit_scores *units, const zic_fit *fit)
{
    bool few = units->size.clusters - units->size.strata < MANY_DEGREES_OF_FREEDOM;
    bool affordable =
        fit->covariance.rank <= (fit->latent ? MOST_MIXED_PARAMETERS : MOST_FIXED_PARAMETERS);
    return units->survey.sandwich == ZIC_SANDWICH_JACKKNIFE ||
           (units->survey.sandwich == ZIC_SANDWICH_AUTO && few && affordable);
}

double *zi_to_loadings(zi_pool *pool, int64_t n, int64_t rank, const double *a, const double *root)
{
    const double *half = zi_product(pool, 'N', n, rank, n, a, root);
    return half ? zi_product(pool, 'T', rank, rank, n, root, half) : NULL;
}

/* One pass for each unit, with the weights of all the others at 0. */
static zic_status find_fixed_information(zi_unit_scores *units, const zi_blocked_rows *model,
                                         const double *x, const zi_covariance *root, zi_team *team,
                                         zic_error **error)
{
    const zi_stage *stage = units->survey.stages;
    int64_t n = root->size, square = root->rank * root->rank, slots = model->block_count * ZI_BLOCK;
    zic_status status;
    zi_pass pass;
    ZI_TRY(zi_pass_init(&pass, model, team, error));
    double *inside = ZI_NEW(&pass.pool, double, slots);
    int32_t *unit_of_slot = ZI_NEW_RAW(&pass.pool, int32_t, slots);
    bool *fitted = ZI_NEW(&pass.pool, bool, stage->count);
    zi_derivatives at = {0, ZI_NEW(&pass.pool, double, n), zi_information_new(&pass.pool, n, NULL)};
    ZI_TRY(ZI_POOL_STATUS(&pass.pool, error));
    for (int64_t slot = 0; slot < slots; slot++)
        fitted[unit_of_slot[slot] = stage->of_row[model->source[slot]]] = true;
    pass.resampled = inside;
    zi_pass_subsample(
        &pass, zi_max(model->block_count / (BLOCKS_FOR_EACH_CLUSTER * units->size.clusters), 1));
    for (int32_t unit = 0; unit < stage->count; unit++) {
        if (!fitted[unit])
            continue;
        for (int64_t slot = 0; slot < slots; slot++)
            inside[slot] = unit_of_slot[slot] == unit;
        ZI_TRY(zi_pass_evaluate(&pass, x, ZI_WANT_INFORMATION, &at, error));
        zi_pool scratch = {0};
        const double *own =
            zi_to_loadings(&scratch, n, root->rank, at.information.values, root->dense);
        if (own)
            zi_copy(units->information + unit * square, own, square);
        zi_pool_free(&scratch);
        ZI_TRY(own ? ZIC_OK : ZI_OUT_OF_MEMORY(error));
    }
out:
    zi_pass_free(&pass);
    return status;
}

static zic_status find_fixed(zi_unit_scores *units, const zic_fit *fit,
                             const zi_blocked_rows *model, zi_team *team, zi_pool *pool,
                             zic_error **error)
{
    const zi_survey *survey = &units->survey;
    int64_t n = fit->size, rank = fit->covariance.rank;
    /* The meat, the root in two coordinates, their products, and the units' totals. */
    const double squares = 7;
    double last_units =
        survey->stage_count ? (double)survey->stages[survey->stage_count - 1].count : 0;
    ZI_CHECK(zi_require_memory((double)n * (squares * (double)n + last_units),
                               "a sandwich covariance of so many coefficients",
                               "absorb factors of many levels with fe()", error));
    double *meat = ZI_NEW(pool, double, (n * n));
    const double *x = zi_fit_working_point(fit, &model->basis, pool), *first = NULL;
    zi_covariance root = zi_fit_working_covariance(fit, &model->basis, pool);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_scores scores;
    ZI_CHECK(zi_scores_init(&scores, model, x, team, pool, error));
    if (survey->stage_count == 0) {
        zi_scores_outer_products(&scores, zi_fit_is_sampled(fit), &(zi_information){n, NULL, meat});
    } else {
        const zi_stage *last = &survey->stages[survey->stage_count - 1];
        ZI_CHECK(zi_survey_measure(survey, model, &units->size, error));
        double *totals = ZI_NEW(pool, double, (last->count * n));
        ZI_CHECK(ZI_POOL_STATUS(pool, error));
        zi_scores_sum_by_cluster(&scores, last->of_row, totals);
        first = zi_survey_variance(survey, n, totals, pool, meat);
    }
    units->variance = zi_to_loadings(pool, n, rank, meat, root.dense);
    if (first == NULL || !zi_wants_jackknife(units, fit))
        return ZI_POOL_STATUS(pool, error);
    units->scores = zi_product(pool, 'T', rank, survey->stages->count, n, root.dense, first);
    units->information = ZI_NEW(pool, double, (survey->stages->count * rank * rank));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    return find_fixed_information(units, model, x, &root, team, error);
}

/* Each independent group's unit in a stage. */
static zic_status find_units(const zi_group_logliks *groups, const zi_stage *stage, int64_t rows,
                             int32_t *unit_of_group, zic_error **error)
{
    memset(unit_of_group, -1, (size_t)groups->count * sizeof *unit_of_group);
    for (int64_t row = 0; row < rows; row++) {
        if (groups->of_row[row] < 0)
            continue;
        int32_t *unit = &unit_of_group[groups->of_row[row]];
        if (*unit >= 0 && *unit != stage->of_row[row])
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "row %lld shares a latent effect with a row of another cluster or "
                           "stratum; each group must lie within one",
                           (long long)row + 1);
        *unit = stage->of_row[row];
    }
    return ZIC_OK;
}

/* Sums `count` arrays over the groups, by unit. */
static zic_status sum_by_unit(const zi_group_logliks *groups, const double *arrays, int64_t count,
                              const zi_stage *stage, int64_t rows, zi_pool *pool, double **sums,
                              zic_error **error)
{
    int32_t *unit_of_group = ZI_NEW(pool, int32_t, groups->count);
    *sums = ZI_NEW(pool, double, (stage->count * count));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(find_units(groups, stage, rows, unit_of_group, error));
    for (int64_t g = 0; g < groups->count; g++)
        for (int64_t k = 0; k < count; k++)
            (*sums)[unit_of_group[g] * count + k] += arrays[k * groups->count + g];
    return ZIC_OK;
}

static zic_status take_groups_as_clusters(zi_survey *survey, const zi_group_logliks *groups,
                                          int64_t rows, zi_pool *pool, zic_error **error)
{
    int32_t *codes = ZI_NEW(pool, int32_t, rows);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t row = 0; row < rows; row++)
        codes[row] = (int32_t)groups->of_row[row];
    return zi_survey_set_clusters(survey, rows, codes, pool, error);
}

static zic_status find_mixed(zi_unit_scores *units, const zic_fit *fit,
                             const zi_blocked_rows *model, const zic_design *design, zi_team *team,
                             zi_pool *pool, zic_error **error)
{
    zi_survey *survey = &units->survey;
    int64_t rank = fit->covariance.rank, rows = design->rows;
    zi_group_logliks groups;
    ZI_CHECK(zi_fit_group_logliks(fit, design, ZI_WANT_GRADIENT, team, pool, &groups, error));
    if (groups.count < 2)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "sandwich errors need independent groups, and these latent terms tie all "
                       "rows together");
    if (survey->stage_count == 0 || survey->stages->of_rows)
        ZI_CHECK(take_groups_as_clusters(survey, &groups, rows, pool, error));
    ZI_CHECK(zi_survey_measure(survey, model, &units->size, error));
    double *totals;
    units->variance = ZI_NEW(pool, double, (rank * rank));
    ZI_CHECK(sum_by_unit(&groups, groups.scores, rank, &survey->stages[survey->stage_count - 1],
                         rows, pool, &totals, error));
    const double *first = zi_survey_variance(survey, rank, totals, pool, units->variance);
    if (first == NULL || !zi_wants_jackknife(units, fit))
        return ZI_POOL_STATUS(pool, error);
    units->scores = first;
    ZI_CHECK(zi_fit_group_logliks(fit, design, ZI_WANT_INFORMATION, team, pool, &groups, error));
    return sum_by_unit(&groups, groups.information, rank * rank, survey->stages, rows, pool,
                       &units->information, error);
}

zic_status zi_unit_scores_find(zi_unit_scores *units, const zic_fit *fit,
                               const zi_blocked_rows *model, const zic_design *design,
                               zi_team *team, zi_pool *pool, zic_error **error)
{
    if (fit->absorbed)
        return zi_absorbed_scores_find(units, fit, design, team, pool, error);
    return fit->latent ? find_mixed(units, fit, model, design, team, pool, error)
                       : find_fixed(units, fit, model, team, pool, error);
}
