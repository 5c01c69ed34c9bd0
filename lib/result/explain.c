/* Says in plain words what a fit's outcome and flags mean. */
#include "result/fit.h"

#include <math.h>

enum {
    MOST_NAMES = 12
};

/* Adds "`a`, `b`" for the parameters of a range that have a flag, and returns their number. */
static int64_t list_flagged(const zic_fit *fit, int64_t first, int64_t end, int32_t flag,
                            zi_text *text)
{
    int64_t count = 0;
    for (int64_t j = first; j < end; j++)
        if (fit->flags[j] == flag && count++ < MOST_NAMES)
            zi_text_add(text, "%s`%s`", count > 1 ? ", " : "", fit->names[j]);
    if (count > MOST_NAMES)
        zi_text_add(text, " and %lld more", (long long)(count - MOST_NAMES));
    return count;
}

static void add_separation_cause(const zic_fit *fit, int predictor, zi_text *text)
{
    const zi_family *family = zi_fit_family(fit);
    bool truncated = zi_is_renormalised(fit->spec.law.zeros);
    long long threshold = fit->spec.law.threshold;
    if (threshold > 0)
        zi_text_add(text,
                    predictor == ZI_COUNT ? "some group or range has only the least, or only the "
                                            "greatest, counts on each side of %lld"
                                          : "some group or range lies wholly on one side of %lld",
                    threshold);
    else if (predictor == ZI_ZERO)
        zi_text_add(text, "some group or range has only zeros, or %s",
                    truncated ? "none" : "no excess of them");
    else
        zi_text_add(text, truncated && !zi_family_is_continuous(family)
                              ? "every positive count in some group or range is 1"
                              : "some group or range has only zeros");
    if (predictor == ZI_COUNT && family->needs_trials)
        zi_text_add(text, ", or every trial in one succeeds");
    if (family->needs_trials && fit->spec.law.zeros != ZIC_ZEROS_NONE)
        zi_text_add(
            text, ", or its rows have one trial each, so that the two parts cannot be told apart");
    if (predictor == ZI_COUNT && truncated && family->truncated_limit)
        zi_text_add(text,
                    ", or the positive responses follow the %s distribution, the limit as the mean "
                    "before truncation goes to 0",
                    family->truncated_limit);
}

static void explain_flags(zic_fit *fit, int predictor, int32_t flag)
{
    static const int32_t codes[] = {[ZIC_FLAG_BOUNDARY] = ZIC_NOTE_BOUNDARY,
                                    [ZIC_FLAG_SEPARATED] = ZIC_NOTE_SEPARATION,
                                    [ZIC_FLAG_ALIASED] = ZIC_NOTE_ALIASED};
    zi_text names = {0}, note = {0};
    int64_t count =
        list_flagged(fit, fit->first[predictor], fit->first[predictor + 1], flag, &names);
    const char *part = zic_choice_name(ZIC_CHOICE_PART, predictor);
    fit->pool.failed |= names.failed;
    if (count > 0 && !names.failed) {
        if (flag == ZIC_FLAG_ALIASED) {
            zi_text_add(
                &note,
                "Dropped from the %s part, as the rows cannot tell %s from earlier columns: %s.",
                part, count > 1 ? "them" : "it", names.data);
        } else if (flag == ZIC_FLAG_SEPARATED) {
            zi_text_add(&note,
                        "Separation in the %s part: no finite estimate exists for %s, as when ",
                        part, names.data);
            add_separation_cause(fit, predictor, &note);
            zi_text_add(&note, ". The other estimates and their errors are those of the limit. "
                               "Merge or drop such levels, or add a weak penalty.");
        } else {
            zi_text_add(&note,
                        "The dispersion is at its limit in some or all rows, so no finite estimate "
                        "exists for %s.",
                        names.data);
        }
        zi_fit_add_note_text(fit, codes[flag], &note);
    }
    zi_text_free(&names);
}

/* Returns the name of the limit, or NULL, without a note, if it has none. */
static const char *explain_limit(zic_fit *fit, int predictor, bool upper)
{
    const zi_extra_predictor *extra = &zi_fit_family(fit)->extras[predictor - ZI_DISPERSION];
    const char *limit = upper ? extra->upper_limit : extra->lower_limit;
    const char *remark = upper ? NULL : extra->lower_limit_remark;
    const char *name = zic_distribution_parameter_name(extra->parameter);
    bool is_shape = predictor >= ZI_SHAPE;
    if (limit)
        zi_fit_add_note(fit, ZIC_NOTE_BOUNDARY,
                        "%s%c%s is at its %s limit, where the %s becomes the %s distribution. The "
                        "likelihood and errors are those of that simpler model.%s%s",
                        is_shape ? "The " : "", is_shape ? name[0] : name[0] - 'a' + 'A', name + 1,
                        upper ? "upper" : "lower", zi_fit_family(fit)->title, limit,
                        remark ? " " : "", remark ? remark : "");
    return limit;
}

static void explain_shape(zic_fit *fit, int predictor)
{
    /* A flagged shape that is still this near 0 has not diverged, but lost its effect. */
    const double least_divergence = 5;
    double estimate = fit->estimate[fit->first[predictor]];
    int32_t parameter = zi_fit_family(fit)->extras[predictor - ZI_DISPERSION].parameter;
    if (fabs(estimate) > least_divergence)
        explain_limit(fit, predictor, estimate > 0);
    else
        zi_fit_add_note(fit, ZIC_NOTE_BOUNDARY,
                        "At this limit the %s makes no difference, so it has no estimate.",
                        zic_distribution_parameter_name(parameter));
}

static void explain_limits(zic_fit *fit, unsigned limits, const zi_totals *totals)
{
    const zi_response_distribution *law = &fit->spec.law;
    const zi_family *family = zi_fit_family(fit);
    const char *limit = NULL;
    bool upper = limits & ZI_LIMIT_HIGH_DISPERSION;
    if (upper || limits & ZI_LIMIT_LOW_DISPERSION)
        limit = explain_limit(fit, ZI_DISPERSION, upper);
    if (limit == NULL)
        explain_flags(fit, ZI_DISPERSION, ZIC_FLAG_BOUNDARY);
    for (int k = ZI_SHAPE; k < ZI_DISPERSION + family->extra_predictors; k++)
        if (fit->flags[fit->first[k]] == ZIC_FLAG_BOUNDARY)
            explain_shape(fit, k);
    if (limits & ZI_LIMIT_NO_ZERO_PART)
        zi_fit_add_note(fit, ZIC_NOTE_BOUNDARY,
                        "There are %s, so the zero part vanishes. The likelihood and errors are "
                        "those of the %s %s model.",
                        totals->below > 0    ? "no excess zeros"
                        : law->threshold > 0 ? "no counts below the hurdle"
                                             : "no zeros",
                        law->zeros == ZIC_ZEROS_HURDLE ? "truncated" : "plain",
                        limit ? limit : family->title);
}

void zi_fit_explain(zic_fit *fit, unsigned limits, const zi_totals *totals)
{
    if (fit->outcome == ZIC_OUTCOME_NOT_CONVERGED && fit->kind == ZIC_FIT_MAXIMUM)
        zi_fit_add_note(fit, ZIC_NOTE_NOT_CONVERGED,
                        "The search did not reach a maximum, so the estimates are not to be "
                        "trusted. Try fewer terms, a "
                        "simpler family or a weak penalty.");
    if (totals->y == 0) {
        zi_fit_add_note(fit, ZIC_NOTE_NOT_IDENTIFIED,
                        "Every count is 0, so there is nothing to estimate.");
        return;
    }
    if (fit->stabilised)
        zi_fit_add_note(fit, ZIC_NOTE_ESTIMATOR,
                        "The rows do not determine the zero part, so its coefficients are shrunk "
                        "by a penalty. A penalty of 0 gives plain maximum likelihood.");
    explain_limits(fit, limits, totals);
    for (int predictor = 0; predictor < ZI_DESIGN_PARTS; predictor++) {
        explain_flags(fit, predictor, ZIC_FLAG_SEPARATED);
        explain_flags(fit, predictor, ZIC_FLAG_ALIASED);
    }
    if (limits & ZI_LIMIT_ABOVE_LOCAL)
        zi_fit_add_note(fit, ZIC_NOTE_OTHER_MAXIMUM,
                        "The likelihood also has a lower maximum with a finite zero part; set "
                        "the restarts to 0 to see it.");
}
