#include "data/survey.h"

#include "data/dictionary.h"

#include <math.h>

/* Numbers the pairs of a parent and a code as the rows meet them. */
static zic_status number_units(zi_stage *stage, int64_t rows, const zi_stage *parents,
                               const int32_t *codes, zi_pool *pool, zic_error **error)
{
    zi_pool scratch = {0};
    zi_dictionary pairs = {&scratch};
    int32_t *of_row = ZI_NEW_RAW(pool, int32_t, rows), *parent = ZI_NEW(pool, int32_t, rows);
    int32_t *drawn = ZI_NEW(pool, int32_t, stage->parent_count);
    for (int64_t i = 0; i < rows && !pool->failed && !scratch.failed; i++) {
        int32_t pair[2] = {parents->of_row ? parents->of_row[i] : 0, codes ? codes[i] : 0};
        of_row[i] = pair[0] < 0 || pair[1] < 0 ? -1
                    : codes                    ? zi_dictionary_add(&pairs, pair, sizeof pair)
                                               : (int32_t)stage->count;
        if (of_row[i] == stage->count)
            drawn[parent[stage->count++] = pair[0]]++;
    }
    stage->of_row = of_row;
    stage->parent = parent;
    stage->drawn = drawn;
    pool->failed |= scratch.failed;
    zi_pool_free(&scratch);
    return ZI_POOL_STATUS(pool, error);
}

static zic_status find_fractions(zi_stage *stage, int64_t rows, double *fraction, zic_error **error)
{
    const double *given = stage->populations;
    bool are_sizes = false;
    for (int64_t i = 0; i < rows; i++)
        are_sizes |= given[i] > 1;
    zi_fill(fraction, NAN, stage->parent_count);
    for (int64_t i = 0; i < rows; i++) {
        if (stage->of_row[i] < 0)
            continue;
        int32_t parent = stage->parent[stage->of_row[i]];
        double share = are_sizes ? stage->drawn[parent] / given[i] : given[i];
        if (!(share >= 0 && share <= 1))
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "row %lld: the population is %g, but %d units were drawn from it",
                           (long long)i + 1, given[i], stage->drawn[parent]);
        if (fabs(share - fraction[parent]) > 0)
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "row %lld: the population is %g, which differs from that of an earlier "
                           "row of its stratum or cluster",
                           (long long)i + 1, given[i]);
        fraction[parent] = share;
    }
    return ZIC_OK;
}

static zic_status make_stage(zi_stage *stage, int64_t rows, const zi_stage *parents,
                             const int32_t *clusters, const double *populations, zi_pool *pool,
                             zic_error **error)
{
    ZI_REQUIRE(rows <= INT32_MAX, "a survey has at most %d rows", INT32_MAX);
    *stage = (zi_stage){.parent_count = parents->of_row ? parents->count : 1,
                        .of_rows = clusters == NULL,
                        .populations = populations};
    double *fraction = ZI_NEW(pool, double, stage->parent_count);
    stage->fraction = fraction;
    ZI_CHECK(number_units(stage, rows, parents, clusters, pool, error));
    return populations ? find_fractions(stage, rows, fraction, error) : ZIC_OK;
}

zic_status zi_survey_set_clusters(zi_survey *survey, int64_t rows, const int32_t *clusters,
                                  zi_pool *pool, zic_error **error)
{
    survey->stage_count = 1;
    return make_stage(survey->stages, rows, &survey->strata, clusters,
                      survey->stages[0].populations, pool, error);
}

/* Designs that were derived from this one keep the survey that they had. */
static zic_status replace(zic_design *design, const zi_survey *changed, zic_error **error)
{
    const zi_survey *copy = zi_pool_copy(&design->pool, changed, 1, sizeof *changed);
    ZI_CHECK(ZI_POOL_STATUS(&design->pool, error));
    design->survey = copy;
    return ZIC_OK;
}

static zic_status begin_change(zic_design *design, const char *what, zic_error **error)
{
    ZI_REQUIRE(design != NULL, "`design` is NULL");
    ZI_REQUIRE(what == NULL || design->weight_kind == ZIC_WEIGHTS_SAMPLING,
               "%s need sampling weights, even if those are all equal", what);
    design->pool.failed = false;
    return ZIC_OK;
}

zic_status zic_design_set_strata(zic_design *design, const int32_t *strata, int64_t length,
                                 zic_error **error)
{
    ZI_CHECK(begin_change(design, "strata", error));
    ZI_REQUIRE_POINTER(strata);
    ZI_REQUIRE_LENGTH(length, design->rows);
    zi_survey survey = *zi_design_survey(design);
    ZI_REQUIRE(!survey.is_first_stage_stated, "the strata must be set before any stage");
    ZI_CHECK(
        make_stage(&survey.strata, length, &(zi_stage){0}, strata, NULL, &design->pool, error));
    ZI_CHECK(zi_survey_set_clusters(&survey, length, NULL, &design->pool, error));
    return replace(design, &survey, error);
}

zic_status zic_design_add_stage(zic_design *design, const int32_t *clusters,
                                const double *populations, int64_t length, zic_error **error)
{
    ZI_CHECK(begin_change(design, "a survey's stages", error));
    ZI_REQUIRE_LENGTH(length, design->rows);
    zi_survey survey = *zi_design_survey(design);
    int next = survey.is_first_stage_stated ? survey.stage_count : 0;
    ZI_REQUIRE(next < ZI_MOST_STAGES, "a survey has at most %d stages", ZI_MOST_STAGES);
    const zi_stage *parents = next > 0 ? &survey.stages[next - 1] : &survey.strata;
    if (next > 0 && parents->populations == NULL)
        return ZIC_OK;
    const double *kept =
        populations ? zi_pool_copy(&design->pool, populations, length, sizeof *populations) : NULL;
    ZI_CHECK(
        make_stage(&survey.stages[next], length, parents, clusters, kept, &design->pool, error));
    survey.stage_count = next + 1;
    survey.is_first_stage_stated = true;
    return replace(design, &survey, error);
}

zic_status zic_design_set_weight_scaling(zic_design *design, int32_t scaling, zic_error **error)
{
    ZI_CHECK(begin_change(design, "scalings", error));
    ZI_REQUIRE(scaling >= ZIC_SCALING_EFFECTIVE && scaling <= ZIC_SCALING_NONE,
               "`scaling` %d is not a ZIC_SCALING", scaling);
    zi_survey survey = *zi_design_survey(design);
    survey.scaling = scaling;
    return replace(design, &survey, error);
}

zic_status zic_design_add_group_weights(zic_design *design, const double *weights, int64_t length,
                                        zic_error **error)
{
    ZI_CHECK(begin_change(design, "the rows of weighted groups", error));
    ZI_REQUIRE_POINTER(weights);
    ZI_REQUIRE_LENGTH(length, design->rows);
    zi_survey survey = *zi_design_survey(design);
    const double **levels = ZI_NEW(&design->pool, const double *, survey.weighted_levels + 1);
    ZI_CHECK(ZI_POOL_STATUS(&design->pool, error));
    for (int level = 0; level < survey.weighted_levels; level++)
        levels[level] = survey.group_weights[level];
    levels[survey.weighted_levels++] =
        zi_pool_copy(&design->pool, weights, length, sizeof *weights);
    survey.group_weights = levels;
    return replace(design, &survey, error);
}

zic_status zic_design_set_sandwich(zic_design *design, int32_t sandwich, zic_error **error)
{
    ZI_CHECK(begin_change(design, NULL, error));
    ZI_REQUIRE(sandwich >= ZIC_SANDWICH_AUTO && sandwich <= ZIC_SANDWICH_HC0,
               "`sandwich` %d is not a ZIC_SANDWICH", sandwich);
    zi_survey survey = *zi_design_survey(design);
    survey.sandwich = sandwich;
    return replace(design, &survey, error);
}
