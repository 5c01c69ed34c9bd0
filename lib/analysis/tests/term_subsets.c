#include "analysis/tests/term_subsets.h"

#include "fitting/builder.h"

zic_status zi_selection_init(zi_selection *selection, const zi_response_distribution *law,
                             const zic_design *design, zi_pool *pool, zic_error **error)
{
    *selection = (zi_selection){.design = design};
    zi_kernel kernel;
    ZI_CHECK(zi_kernel_init(&kernel, law, ZI_ISA_BASELINE, error));
    const zi_fixed_term *terms[ZI_DESIGN_PARTS] = {NULL};
    for (int32_t part = 0; part < ZI_DESIGN_PARTS; part++) {
        int64_t count = 0;
        selection->used[part] = kernel.uses[part];
        if (kernel.uses[part])
            ZI_CHECK(zi_design_terms(design, part, pool, &terms[part], &count, error));
        selection->count = selection->first[part + 1] = selection->first[part] + count;
    }
    selection->terms = ZI_NEW(pool, zi_fixed_term, selection->count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int32_t part = 0; part < ZI_DESIGN_PARTS; part++)
        for (int64_t t = selection->first[part]; terms[part] && t < selection->first[part + 1]; t++)
            selection->terms[t] = terms[part][t - selection->first[part]];
    return ZIC_OK;
}

int32_t zi_selection_part(const zi_selection *selection, int64_t term)
{
    int32_t part = 0;
    while (term >= selection->first[part + 1])
        part++;
    return part;
}

bool zi_selection_can_move(const zi_selection *selection, const bool *subset, int64_t term)
{
    int32_t part = zi_selection_part(selection, term);
    const zi_fixed_term *moved = &selection->terms[term];
    for (int64_t t = selection->first[part]; t < selection->first[part + 1]; t++)
        if (subset[term] ? subset[t] && zi_term_is_marginal(moved, &selection->terms[t])
                         : !subset[t] && zi_term_is_marginal(&selection->terms[t], moved))
            return false;
    return true;
}

zic_status zi_selection_design(const zi_selection *selection, const bool *subset,
                               zic_design **design, zic_error **error)
{
    const bool *keep[ZI_DESIGN_PARTS];
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        keep[part] = selection->used[part] ? subset + selection->first[part] : NULL;
    return zi_design_subset(selection->design, keep, design, error);
}

/* A separation outlasts the loss of a term that has no share in it. Other limits may not. */
static bool can_follow(const zic_fit *guide, const zi_selection *selection, const bool *subset,
                       int64_t term)
{
    if (guide->outcome != ZIC_OUTCOME_BOUNDARY)
        return guide->outcome == ZIC_OUTCOME_CONVERGED;
    int32_t part = zi_selection_part(selection, term);
    int64_t first = guide->first[part + 1];
    for (int64_t t = term; t < selection->first[part + 1]; t++)
        first -= subset[t] ? selection->terms[t].width : 0;
    bool follows = subset[term];
    for (int64_t j = 0; j < guide->size; j++)
        follows &= guide->flags[j] != ZIC_FLAG_BOUNDARY &&
                   (guide->flags[j] != ZIC_FLAG_SEPARATED || j < first ||
                    j >= first + selection->terms[term].width);
    return follows;
}

static zic_status refit(const zic_fit *guide, bool follow, bool for_test, const zic_design *design,
                        zi_team *team, zic_fit **fit, zic_error **error)
{
    zic_spec spec = for_test ? zi_fit_held_spec(guide) : guide->spec, once = spec;
    if (design->latent_count > 0 || (for_test && !follow))
        return zi_fit_on_team(&spec, design, team, fit, error);
    once.restarts = once.restarts == ZI_USUAL_RESTARTS ? 0 : once.restarts;
    ZI_CHECK(follow ? zi_fit_near_limit(guide, &once, design, team, fit, error)
                    : zi_fit_on_team(&once, design, team, fit, error));
    (*fit)->spec.restarts = spec.restarts;
    bool single = (spec.law.zeros != ZIC_ZEROS_INFLATED || guide->stabilised) &&
                  guide->outcome == ZIC_OUTCOME_CONVERGED;
    if ((!for_test || single) && (*fit)->outcome != ZIC_OUTCOME_NOT_CONVERGED)
        return ZIC_OK;
    zic_fit *followed = *fit;
    *fit = NULL;
    zic_status status = zi_fit_on_team(&spec, design, team, fit, error);
    if (status == ZIC_OK)
        zi_fit_keep_higher(fit, followed);
    else
        zic_fit_free(followed);
    return status;
}

zic_status zi_selection_fit_moved(const zi_selection *selection, const bool *subset, int64_t term,
                                  const zic_fit *guide, bool for_test, zi_team *team, zic_fit **fit,
                                  zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zic_design *design = NULL;
    bool *moved = zi_pool_copy(&pool, subset, selection->count, sizeof *moved);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    moved[term] = !moved[term];
    ZI_TRY(zi_selection_design(selection, moved, &design, error));
    ZI_TRY(refit(guide, can_follow(guide, selection, subset, term), for_test, design, team, fit,
                 error));
out:
    zic_design_free(design);
    zi_pool_free(&pool);
    return status;
}
