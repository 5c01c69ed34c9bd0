/* Says in plain words what a fit's outcome and flags mean. */
#include "fit/fit.h"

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

static const char *separation_cause(const zic_fit *fit, int predictor)
{
    bool truncated =
        fit->spec.law.zeros == ZIC_ZEROS_HURDLE || fit->spec.law.zeros == ZIC_ZEROS_TRUNCATED;
    if (predictor == ZI_COUNT)
        return truncated ? "every positive count in some group or range is 1"
                         : "some group or range has only zeros";
    return truncated ? "some group or range has only zeros, or none"
                     : "some group or range has only zeros, or no excess of them";
}

static void explain_flags(zic_fit *fit, int predictor, int32_t flag)
{
    zi_text names = {0};
    int64_t end = fit->first[predictor == ZI_DISPERSION ? ZI_PREDICTORS : predictor + 1];
    int64_t count = list_flagged(fit, fit->first[predictor], end, flag, &names);
    const char *part = zic_choice_name(ZIC_CHOICE_PART, predictor);
    fit->pool.failed |= names.failed;
    if (count > 0 && !names.failed) {
        if (flag == ZIC_FLAG_ALIASED)
            zi_fit_add_note(
                fit,
                "Dropped from the %s part, as the rows cannot tell %s from earlier columns: %s.",
                part, count > 1 ? "them" : "it", names.data);
        else if (flag == ZIC_FLAG_SEPARATED)
            zi_fit_add_note(fit,
                            "Separation in the %s part: no finite estimate exists for %s, as when "
                            "%s. The other estimates and "
                            "their errors are those of the limit. Merge or drop such levels, or "
                            "add a weak penalty.",
                            part, names.data, separation_cause(fit, predictor));
        else
            zi_fit_add_note(fit,
                            "The dispersion is at its limit in some or all rows, so no finite "
                            "estimate exists for %s.",
                            names.data);
    }
    zi_text_free(&names);
}

static void explain_limits(zic_fit *fit, unsigned limits, const zi_totals *totals)
{
    const zi_law *law = &fit->spec.law;
    const zi_family *family = zi_family_find(law->family, ZI_ISA_BASELINE);
    const char *limit = limits & ZI_LIMIT_HIGH_DISPERSION  ? family->upper_limit
                        : limits & ZI_LIMIT_LOW_DISPERSION ? family->lower_limit
                                                           : NULL;
    if (limit)
        zi_fit_add_note(fit,
                        "Theta is at its %s limit, where the %s becomes the %s distribution. The "
                        "likelihood and errors are "
                        "those of that simpler model.",
                        limits & ZI_LIMIT_HIGH_DISPERSION ? "upper" : "lower", family->title,
                        limit);
    else
        explain_flags(fit, ZI_DISPERSION, ZIC_FLAG_BOUNDARY);
    if (limits & ZI_LIMIT_NO_ZERO_PART)
        zi_fit_add_note(fit,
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
    if (fit->outcome == ZIC_OUTCOME_NOT_CONVERGED)
        zi_fit_add_note(fit, "The search did not reach a maximum, so the estimates are not to be "
                             "trusted. Try fewer terms, a "
                             "simpler family or a weak penalty.");
    if (totals->y == 0) {
        zi_fit_add_note(fit, "Every count is 0, so there is nothing to estimate.");
        return;
    }
    explain_limits(fit, limits, totals);
    for (int predictor = 0; predictor < ZI_DESIGN_PARTS; predictor++) {
        explain_flags(fit, predictor, ZIC_FLAG_SEPARATED);
        explain_flags(fit, predictor, ZIC_FLAG_ALIASED);
    }
    if (limits & ZI_LIMIT_ABOVE_LOCAL)
        zi_fit_add_note(fit, "The likelihood also has a lower maximum with a finite zero part; set "
                             "the restarts to 0 to see it.");
}
