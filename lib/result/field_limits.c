#include "result/field_limits.h"

#include "result/fitted_latent.h"

#include <math.h>

static void add_notes(zic_fit *fit, const zi_term *term, const zi_limits *limits, int32_t *flags)
{
    for (int64_t h = 0; h < term->hyper_count; h++) {
        if (!limits->flagged[h] || flags[h] == ZIC_FLAG_NONE)
            flags[h] = limits->flagged[h] ? ZIC_FLAG_BOUNDARY : ZIC_FLAG_NONE;
        if (!limits->flagged[h] || term->kind->limits_are_ordinary)
            continue;
        zi_fit_reach_boundary(fit);
        if (limits->notes[h] == NULL)
            zi_fit_add_note(fit, ZIC_NOTE_BOUNDARY,
                            "The likelihood is flat in `%s`: it is at a limit, or the rows "
                            "cannot tell it from another parameter.",
                            limits->names[h]);
        else if (*limits->notes[h])
            zi_fit_add_note(fit, ZIC_NOTE_BOUNDARY, "%s", limits->notes[h]);
    }
}

static zic_status find_limits(zic_fit *fit, int64_t t, bool confounded, zi_pool *pool,
                              zic_error **error)
{
    const zi_terms *terms = &fit->latent->terms;
    const zi_term *term = &terms->terms[t];
    int64_t first = fit->first[ZI_PREDICTORS] + terms->first_hyper[t];
    double *se = ZI_NEW(pool, double, term->hyper_count);
    zi_limits limits = {fit->latent->hyper + terms->first_hyper[t],
                        fit->estimate + first,
                        se,
                        fit->names + first,
                        ZI_NEW(pool, bool, term->hyper_count),
                        ZI_NEW(pool, const char *, term->hyper_count)};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t h = 0; h < term->hyper_count; h++) {
        limits.flagged[h] = fit->flags[first + h] != ZIC_FLAG_NONE;
        se[h] = sqrt(zi_covariance_variance(&fit->covariance, first + h));
    }
    zi_term_natural(term, limits.hyper, limits.natural);
    if (term->kind->find_limits)
        term->kind->find_limits(term, &limits, pool);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    if (confounded)
        zi_fit_add_note(fit, ZIC_NOTE_NOT_IDENTIFIED,
                        "The rows cannot determine the variances and correlations of `%s`: a "
                        "slope's covariate is constant within groups or repeats another, or two "
                        "terms share their groups. Other values fit as well as those shown, so "
                        "simplify the term. The likelihood and the coefficients stand.",
                        term->label);
    else
        add_notes(fit, term, &limits, fit->flags + first);
    return ZIC_OK;
}

/* Whether some parameter is flagged, and each such is one whose limit is an ordinary result. */
static bool has_only_ordinary_limits(const zic_fit *fit)
{
    const zi_terms *terms = &fit->latent->terms;
    int64_t flagged = 0, ordinary = 0;
    for (int64_t j = 0; j < fit->size; j++)
        flagged += fit->flags[j] != ZIC_FLAG_NONE && fit->flags[j] != ZIC_FLAG_ALIASED;
    for (int64_t t = 0; t < terms->count; t++)
        for (int64_t h = terms->first_hyper[t]; h < terms->first_hyper[t + 1]; h++)
            ordinary += terms->terms[t].kind->limits_are_ordinary &&
                        fit->flags[fit->first[ZI_PREDICTORS] + h] != ZIC_FLAG_NONE;
    return ordinary > 0 && ordinary == flagged;
}

zic_status zi_fit_find_term_limits(zic_fit *fit, const bool *confounded, zic_error **error)
{
    zic_status status = ZIC_OK;
    zi_pool pool = {0};
    for (int64_t t = 0; t < fit->latent->terms.count; t++)
        ZI_TRY(find_limits(fit, t, confounded[t], &pool, error));
    if (fit->outcome == ZIC_OUTCOME_BOUNDARY && has_only_ordinary_limits(fit))
        fit->outcome = ZIC_OUTCOME_CONVERGED;
out:
    zi_pool_free(&pool);
    return status;
}

void zi_fit_describe_terms(zic_fit *fit)
{
    zi_text section = {0};
    for (int64_t t = 0; fit->latent && t < fit->latent->terms.count; t++) {
        const zi_term *term = &fit->latent->terms.terms[t];
        int64_t first = fit->first[ZI_PREDICTORS] + fit->latent->terms.first_hyper[t];
        zi_text line = {0};
        if (term->remark)
            zi_text_add(&line, "%s", term->remark);
        else if (term->kind->summarise)
            term->kind->summarise(term, fit->estimate + first, &line);
        if (line.length > 0)
            zi_text_add(&section, "%s: %s\n", term->label, line.data);
        section.failed |= line.failed;
        zi_text_free(&line);
        const char *distortion =
            term->kind->find_distortion && fit->flags[first] == ZIC_FLAG_NONE
                ? term->kind->find_distortion(term, fit->estimate + first, &fit->pool)
                : NULL;
        if (distortion)
            zi_fit_add_note(fit, ZIC_NOTE_APPROXIMATION, "%s", distortion);
    }
    zi_fit_add_section(fit, &section);
}
