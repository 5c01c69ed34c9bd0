#include "analysis/tests/nesting.h"

#include "density/link.h"
#include "predict/pointwise.h"
#include "result/smooths.h"
#include "terms/term.h"

#include <math.h>

/* A log probability is held between these, so that every link is finite at it. */
static const double least_log_probability = -700, most_log_probability = -1e-15;

static bool uses_part(const zic_fit *fit, int part)
{
    const zi_response_distribution *law = &fit->spec.law;
    if (part == ZI_ZERO)
        return law->zeros == ZIC_ZEROS_INFLATED || law->zeros == ZIC_ZEROS_HURDLE;
    return part == ZI_COUNT || zi_fit_family(fit)->extra_predictors >= part - ZI_ZERO;
}

static int count_effects(const zic_fit *fit, const zi_latent_statement *statement, int part)
{
    int count = 0;
    for (int k = 0; k < statement->effect_count; k++)
        count += uses_part(fit, statement->effects[k].part) &&
                 (part < 0 || statement->effects[k].part == part);
    return count;
}

bool zi_fit_uses_statement(const zic_fit *fit, const zi_latent_statement *statement)
{
    return count_effects(fit, statement, -1) > 0;
}

/* Whether a part is one number for all rows, but for its offset. */
static bool is_single(zi_fitted model, int part)
{
    const zi_design_part *stated = &model.design->parts[part];
    bool single =
        stated->width == 1 && stated->absorbed_count == 0 && stated->groups[0].codes == NULL;
    for (int64_t row = 1; single && stated->groups[0].values.data && row < model.design->rows;
         row++)
        single = zi_group_value(stated->groups, 0, row) == zi_group_value(stated->groups, 0, 0);
    for (int64_t k = 0; k < model.design->latent_count; k++)
        single &= count_effects(model.fit, &model.design->latent[k], part) == 0;
    return single;
}

static bool is_constant(zi_fitted model, int part)
{
    return !uses_part(model.fit, part) ||
           (is_single(model, part) && model.design->parts[part].offset.data == NULL);
}

static bool nests_family(zi_fitted small, zi_fitted large, zi_nesting *nesting)
{
    const zi_family *outer = zi_fit_family(large.fit);
    switch (zi_family_contains(outer, small.fit->spec.law.family)) {
    case ZI_AT_DISPERSION_LIMIT:
        nesting->boundaries++;
        nesting->unidentified |= !is_single(large, ZI_DISPERSION) || uses_part(large.fit, ZI_SHAPE);
        return true;
    case ZI_AT_SHAPE_LIMIT:
        nesting->boundaries++;
        nesting->unidentified |= uses_part(large.fit, ZI_SECOND_SHAPE);
        return is_constant(small, ZI_DISPERSION);
    case ZI_AT_ZERO_DISPERSION:
        return large.design->parts[ZI_DISPERSION].offset.data == NULL;
    case ZI_AT_SOME_SHAPE:
        return is_constant(small, ZI_DISPERSION);
    default:
        return zi_fit_family(small.fit) == outer;
    }
}

static bool nests_zeros(zi_fitted small, zi_fitted large, zi_nesting *nesting)
{
    const zi_response_distribution *inner = &small.fit->spec.law, *outer = &large.fit->spec.law;
    if (inner->zeros == outer->zeros)
        return inner->threshold == outer->threshold &&
               (inner->link == outer->link || is_constant(small, ZI_ZERO));
    if (inner->zeros == ZIC_ZEROS_NONE && outer->zeros == ZIC_ZEROS_INFLATED) {
        nesting->boundaries++;
        nesting->unidentified |= !is_single(large, ZI_ZERO);
        return true;
    }
    /* Above zero these all agree, so it is left to the columns whether the hurdle can match P(0).
     * At a limit, the fitted P(0) is simpler than the model's. */
    bool typical = inner->zeros == ZIC_ZEROS_NONE || (inner->zeros == ZIC_ZEROS_INFLATED &&
                                                      small.fit->outcome == ZIC_OUTCOME_CONVERGED);
    return outer->zeros == ZIC_ZEROS_HURDLE && typical && small.fit->latent == NULL &&
           (outer->threshold == 0 || outer->link != ZIC_LINK_LOGLOG);
}

static bool same_groups(const zi_levels *a, const zi_levels *b)
{
    return a->codes && b->codes ? strcmp(a->name, b->name) == 0 : a->codes == b->codes;
}

static bool same_factors(const zi_latent_statement *a, const zi_latent_statement *b)
{
    if (zi_statement_has_curves(a) || zi_statement_has_curves(b))
        return strcmp(a->label, b->label) == 0;
    bool same = a->factor_count == b->factor_count;
    for (int k = 0; same && k < a->factor_count; k++)
        same = strcmp(a->factors[k].kind, b->factors[k].kind) == 0 &&
               strcmp(a->factors[k].levels.name, b->factors[k].levels.name) == 0 &&
               same_groups(&a->factors[k].groups, &b->factors[k].groups);
    return same;
}

/* The effects of `inner`, a term of the smaller model, if `outer` has them all; else 0. */
static int contained_effects(const zic_fit *small, const zi_latent_statement *inner,
                             const zi_latent_statement *outer)
{
    int found = 0;
    for (int i = 0; same_factors(inner, outer) && i < inner->effect_count; i++)
        for (int k = 0; k < outer->effect_count; k++)
            found += uses_part(small, inner->effects[i].part) &&
                     inner->effects[i].part == outer->effects[k].part &&
                     strcmp(inner->effects[i].name, outer->effects[k].name) == 0;
    return found >= count_effects(small, inner, -1) ? count_effects(small, inner, -1) : 0;
}

static int64_t count_hyperparameters(const zic_fit *fit)
{
    return fit->size - fit->first[ZI_PREDICTORS];
}

/* Each effect that the smaller model lacks is a variance held at 0. A range or an autocorrelation
 * then has no meaning, whereas a covariance of grouped effects is just 0. */
static bool nests_latent(zi_fitted small, zi_fitted large, zi_nesting *nesting)
{
    const zi_latent_statement *inner = small.design->latent, *outer = large.design->latent;
    for (int64_t i = 0; i < small.design->latent_count; i++) {
        bool found = !zi_fit_uses_statement(small.fit, &inner[i]);
        for (int64_t k = 0; k < large.design->latent_count; k++)
            found |= contained_effects(small.fit, &inner[i], &outer[k]) > 0;
        if (!found)
            return false;
    }
    int64_t added = count_hyperparameters(large.fit) - count_hyperparameters(small.fit);
    for (int64_t k = 0; k < large.design->latent_count; k++) {
        int lacking = count_effects(large.fit, &outer[k], -1);
        for (int64_t i = 0; i < small.design->latent_count; i++)
            lacking -= contained_effects(small.fit, &inner[i], &outer[k]);
        bool grouped = zi_statement_kind(&outer[k])->free_covariance;
        nesting->boundaries += lacking > 0 ? lacking : 0;
        nesting->unidentified |= lacking > 0 && !grouped && added > 1;
    }
    return true;
}

/* A part with the columns of `outer`, then those of `inner` and the gap between their offsets. */
static zi_design_part join_parts(const zi_design_part *outer, const zi_design_part *inner,
                                 int64_t rows, zi_pool *pool)
{
    zi_design_part joined = {.width = outer->width + inner->width + 1,
                             .group_count = outer->group_count + inner->group_count + 1};
    zi_column_group *groups = ZI_NEW(pool, zi_column_group, joined.group_count);
    const char **names = ZI_NEW(pool, const char *, joined.width);
    double *gap = ZI_NEW_RAW(pool, double, rows);
    if (pool->failed)
        return joined;
    for (int64_t row = 0; row < rows; row++)
        gap[row] = zi_vector_at(inner->offset, row, 0) - zi_vector_at(outer->offset, row, 0);
    for (int64_t g = 0; g < joined.group_count - 1; g++)
        groups[g] =
            g < outer->group_count ? outer->groups[g] : inner->groups[g - outer->group_count];
    groups[joined.group_count - 1] = (zi_column_group){.values = {gap, 1}, .width = 1};
    for (int64_t j = 0; j < joined.width; j++)
        names[j] = "a column";
    joined.groups = groups;
    joined.names = names;
    return joined;
}

/* Whether each column of `inner` is plainly one of `outer`, with no need to look at the rows. */
static bool shares_storage(const zi_design_part *inner, const zi_design_part *outer)
{
    bool shared = inner->offset.data == outer->offset.data &&
                  (inner->offset.data == NULL || inner->offset.stride == outer->offset.stride);
    for (const zi_column_group *a = inner->groups; shared && a < inner->groups + inner->group_count;
         a++) {
        shared = false;
        for (const zi_column_group *b = outer->groups; b < outer->groups + outer->group_count; b++)
            shared |= a->values.data == b->values.data && a->codes == b->codes &&
                      a->width == b->width &&
                      (a->values.data == NULL || a->values.stride == b->values.stride);
    }
    return shared;
}

/* The zero part, an offset alone, with which a hurdle has the smaller model's P(0). A hurdle's own
 * columns reach it if they are saturated, or if the Poisson meets the log-log link. */
static zic_status match_zeros(zi_fitted small, int32_t link, zi_team *team, zi_pool *pool,
                              zi_design_part *part, zic_error **error)
{
    int64_t rows = small.design->rows;
    double *predictor = ZI_NEW_RAW(pool, double, rows);
    zic_design *zeros = zi_design_with_counts(small.design, ZI_NEW(pool, double, rows), pool);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_fit_pointwise_loglik(small.fit, zeros, team, predictor, error));
    for (int64_t row = 0; row < rows; row++)
        predictor[row] = zi_link_predictor(
            link, exp(fmin(fmax(predictor[row], least_log_probability), most_log_probability)));
    *part = (zi_design_part){.offset = {predictor, 1}};
    return ZIC_OK;
}

/* The smaller model's columns lie in the span of the larger's if, put after them, all are aliased.
 * That finds x in factor(x), and log(x) as an offset in log(x) as a term. */
static zic_status nests_columns(zi_fitted small, zi_fitted large, zi_team *team, bool *nested,
                                zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zi_blocked_rows model = {0};
    const zic_design *outer = large.design;
    zic_design *joined = zi_design_view(outer, &pool);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    joined->latent_count = 0;
    const zi_response_distribution *law = &large.fit->spec.law;
    bool plain = true;
    for (int part = 0; part < ZI_DESIGN_PARTS; part++) {
        zi_design_part inner = small.design->parts[part];
        if (part == ZI_ZERO && law->zeros == ZIC_ZEROS_HURDLE &&
            small.fit->spec.law.zeros != ZIC_ZEROS_HURDLE)
            ZI_TRY(match_zeros(small, law->link, team, &pool, &inner, error));
        else if (!uses_part(small.fit, part) || shares_storage(&inner, &outer->parts[part]))
            continue;
        joined->parts[part] = join_parts(&outer->parts[part], &inner, outer->rows, &pool);
        plain = false;
    }
    *nested = true;
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    if (!plain)
        ZI_TRY(zi_blocked_rows_init(&model, law, joined, ZI_COLUMNS_STANDARDISED, team, error));
    for (int k = 0; !plain && k < ZI_DESIGN_PARTS; k++) {
        const zi_standardised_part *part = &model.basis.parts[k];
        for (int64_t j = 0; j < part->width; j++)
            *nested &=
                part->column[j] < outer->parts[k].width || model.basis.aliased[part->first + j];
    }
out:
    zi_blocked_rows_free(&model);
    zi_pool_free(&pool);
    return status;
}

static bool absorbs_factor(const zi_design_part *part, const char *name)
{
    for (int64_t k = 0; k < part->absorbed_count; k++)
        if (strcmp(part->absorbed[k].name, name) == 0)
            return true;
    return false;
}

static bool has_column(const zi_design_part *part, const char *name)
{
    for (int64_t j = 0; j < part->width; j++)
        if (strcmp(part->names[j], name) == 0)
            return true;
    return part->absorbed_count > 0 && strcmp(name, zi_intercept_part.names[0]) == 0;
}

/* With absorbed factors, the larger model must name all that the smaller does. */
static bool nests_by_name(zi_fitted small, zi_fitted large)
{
    bool nested = small.fit->spec.law.zeros == large.fit->spec.law.zeros ||
                  large.fit->spec.law.zeros != ZIC_ZEROS_HURDLE;
    for (int part = 0; part < ZI_DESIGN_PARTS; part++) {
        const zi_design_part *inner = &small.design->parts[part],
                             *outer = &large.design->parts[part];
        if (!uses_part(small.fit, part))
            continue;
        for (int64_t k = 0; k < inner->absorbed_count; k++)
            nested &= absorbs_factor(outer, inner->absorbed[k].name);
        for (int64_t j = 0; j < inner->width; j++)
            nested &= has_column(outer, inner->names[j]);
        for (int64_t row = 0; nested && row < small.design->rows; row++)
            nested = !(fabs(zi_vector_at(inner->offset, row, 0) -
                            zi_vector_at(outer->offset, row, 0)) > 0);
    }
    return nested;
}

zic_status zi_find_nesting(zi_fitted small, zi_fitted large, zi_team *team, zi_nesting *nesting,
                           zic_error **error)
{
    *nesting = (zi_nesting){0};
    if (zi_fit_integrated_df(small.fit) >= zi_fit_integrated_df(large.fit) ||
        !nests_family(small, large, nesting) || !nests_zeros(small, large, nesting) ||
        !nests_latent(small, large, nesting))
        return ZIC_OK;
    if (small.fit->absorbed == NULL && large.fit->absorbed == NULL)
        return nests_columns(small, large, team, &nesting->nested, error);
    nesting->nested = nests_by_name(small, large);
    return ZIC_OK;
}
