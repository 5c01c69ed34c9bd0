#include "variance/design_variance.h"

#include "linalg/dense.h"

/* The lower triangle of `sum` gains `scale` t t'. Most of a wide factor's totals are 0. */
static void add_outer_product(int64_t k, double scale, const double *t, double *sum)
{
    for (int64_t j = 0; scale != 0 && j < k; j++)
        if (t[j] != 0)
            zi_axpy(k - j, scale * t[j], t + j, sum + j * k + j);
}

double zi_stage_multiplier(const zi_stage *stage, int32_t parent)
{
    double n = stage->drawn[parent];
    return n > 0 ? (1 - stage->fraction[parent]) * (n > 1 ? n / (n - 1) : 1) : 0;
}

double *zi_stage_sum_by_parent(const zi_stage *stage, int64_t k, const double *totals,
                               zi_pool *pool)
{
    double *sums = ZI_NEW(pool, double, (stage->parent_count * k));
    for (int64_t unit = 0; sums && unit < stage->count; unit++)
        zi_axpy(k, 1, totals + unit * k, sums + stage->parent[unit] * k);
    return sums;
}

static double parent_multiplier(const zi_survey *survey, int s, int32_t parent)
{
    double multiplier = zi_stage_multiplier(&survey->stages[s], parent);
    while (s-- > 0)
        multiplier *= survey->stages[s].fraction[parent = survey->stages[s].parent[parent]];
    return multiplier;
}

const double *zi_survey_variance(const zi_survey *survey, int64_t k, const double *totals,
                                 zi_pool *pool, double *variance)
{
    zi_fill(variance, 0, k * k);
    for (int s = survey->stage_count; s-- > 0;) {
        const zi_stage *stage = &survey->stages[s];
        const double *sums = zi_stage_sum_by_parent(stage, k, totals, pool);
        if (sums == NULL)
            return NULL;
        for (int64_t unit = 0; unit < stage->count; unit++)
            add_outer_product(k, parent_multiplier(survey, s, stage->parent[unit]),
                              totals + unit * k, variance);
        for (int32_t parent = 0; parent < stage->parent_count; parent++)
            if (stage->drawn[parent] > 1)
                add_outer_product(k, -parent_multiplier(survey, s, parent) / stage->drawn[parent],
                                  sums + parent * k, variance);
        totals = s > 0 ? sums : totals;
    }
    zi_mirror_lower(k, variance);
    return totals;
}

zic_status zi_survey_variance_of_rows(const zic_design *design, int64_t k, const double *scores,
                                      double *variance, zic_error **error)
{
    const zi_survey *survey = zi_design_survey(design);
    if (survey->stage_count == 0) {
        zi_fill(variance, 0, k * k);
        for (int64_t row = 0; row < design->rows; row++)
            add_outer_product(k, 1, scores + row * k, variance);
        zi_mirror_lower(k, variance);
        return ZIC_OK;
    }
    zi_pool pool = {0};
    const zi_stage *last = &survey->stages[survey->stage_count - 1];
    double *totals = ZI_NEW(&pool, double, (last->count * k));
    for (int64_t row = 0; totals && row < design->rows; row++)
        if (last->of_row[row] >= 0)
            zi_axpy(k, 1, scores + row * k, totals + last->of_row[row] * k);
    if (totals)
        zi_survey_variance(survey, k, totals, &pool, variance);
    zic_status status = ZI_POOL_STATUS(&pool, error);
    zi_pool_free(&pool);
    return status;
}

zic_status zi_survey_measure(const zi_survey *survey, const zi_blocked_rows *model,
                             zi_survey_size *size, zic_error **error)
{
    const zi_stage *first = survey->stages, *last = first + survey->stage_count - 1;
    int64_t missing = INT64_MAX;
    zi_pool pool = {0};
    bool *seen = ZI_NEW(&pool, bool, first->count + first->parent_count);
    ZI_CHECK(ZI_POOL_STATUS(&pool, error));
    *size = (zi_survey_size){0};
    for (int64_t slot = 0; slot < model->block_count * ZI_BLOCK; slot++) {
        int64_t row = model->source[slot];
        int32_t unit = first->of_row[row];
        missing = last->of_row[row] < 0 ? zi_min(missing, row) : missing;
        if (unit < 0 || seen[unit])
            continue;
        int32_t stratum = first->parent[unit];
        size->clusters++;
        size->strata += !seen[first->count + stratum];
        size->lonely += first->drawn[stratum] == 1 && first->fraction[stratum] < 1;
        seen[unit] = seen[first->count + stratum] = true;
    }
    zi_pool_free(&pool);
    if (missing < INT64_MAX)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "row %lld was fitted, but its %s is missing",
                       (long long)missing + 1,
                       survey->strata.of_row && survey->strata.of_row[missing] < 0 ? "stratum"
                                                                                   : "cluster");
    if (size->clusters < 2)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "all rows are in one cluster, but errors need at least two");
    if (size->clusters == size->strata)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "each stratum has one cluster, which leaves no degrees of freedom; the "
                       "strata must hold the clusters, and not the reverse");
    return ZIC_OK;
}
