#include "result/criteria.h"

#include <math.h>
#include <zicount/posterior.h>

static void add_section(zic_fit *fit, const zi_total *totals, const zi_total *effective)
{
    static const char *const names[] = {"DIC", "WAIC", "LOOIC"};
    zi_text text = {0};
    zi_text_add(&text, "Criteria%s (mean deviance %.2f)\n  %-5s %12s %9s %21s\n",
                fit->latent ? " for new rows, given the latent terms" : "",
                fit->statistics[ZIC_STATISTIC_DEVIANCE], "", "Value", "SE", "Effective parameters");
    for (int kind = 0; kind < ZI_CRITERIA; kind++)
        if (!isnan(totals[kind].sum))
            zi_text_add(&text, "  %-5s %12.2f %9.2f %21.2f\n", names[kind], totals[kind].sum,
                        totals[kind].se, effective[kind].sum);
    zi_fit_add_section(fit, &text);
}

static void check_tails(zic_fit *fit, double threshold)
{
    const zi_pointwise *pointwise = fit->pointwise;
    int64_t worst = 0;
    double high = zi_pointwise_unreliable(pointwise, threshold, &worst);
    fit->statistics[ZIC_STATISTIC_HIGH_PARETO_K] = isfinite(threshold) ? high : NAN;
    if (high > 0)
        zi_fit_add_note(fit, ZIC_NOTE_CRITERIA,
                        "Pareto k exceeds %.2f for %.15g of the observations (the largest is %.2f, "
                        "in row %lld). Each of them moves the posterior too far for its "
                        "leave-one-out term to be reliable, so LOOIC and WAIC may be too low.",
                        threshold, high, pointwise->values[ZI_PARETO_K][worst],
                        (long long)worst + 1);
}

/* DIC and WAIC stand in for leaving a row out only while that changes the posterior little. */
static void check_optimism(zic_fit *fit)
{
    zi_total loo = zi_pointwise_total(fit->pointwise, NULL, ZI_LOOIC);
    double gap = loo.sum - fit->statistics[ZIC_STATISTIC_WAIC];
    if (fit->latent && gap > loo.se)
        zi_fit_add_note(
            fit, ZIC_NOTE_CRITERIA,
            "Many rows largely decide their own latent effects, so DIC and WAIC flatter "
            "this model. Compare models by LOOIC, which integrates those effects out.");
}

void zi_fit_set_criteria(zic_fit *fit, const zi_pointwise *pointwise, double threshold)
{
    zi_total totals[ZI_CRITERIA], effective[ZI_CRITERIA];
    double *statistics = fit->statistics;
    fit->pointwise = pointwise;
    for (int kind = 0; kind < ZI_CRITERIA; kind++) {
        totals[kind] = zi_pointwise_total(pointwise, NULL, kind);
        effective[kind] = zi_pointwise_total(pointwise, NULL, ZI_EFFECTIVE + kind);
        statistics[ZIC_STATISTIC_DIC + kind] = totals[kind].sum;
        statistics[ZIC_STATISTIC_P_DIC + kind] = effective[kind].sum;
    }
    statistics[ZIC_STATISTIC_DEVIANCE] = totals[ZI_DIC].sum - effective[ZI_DIC].sum;
    statistics[ZIC_STATISTIC_WAIC_SE] = totals[ZI_WAIC].se;
    statistics[ZIC_STATISTIC_LOOIC_SE] = totals[ZI_LOOIC].se;
    zi_fit_set_loglik(fit, effective[ZI_DIC].sum - totals[ZI_DIC].sum / 2, 0);
    fit->statistics[ZIC_STATISTIC_EFFECTIVE_DF] = effective[ZI_DIC].sum;
    /* These three belong to a maximum. */
    zi_fill(statistics + ZIC_STATISTIC_AIC, NAN, ZIC_STATISTIC_BIC - ZIC_STATISTIC_AIC + 1);
    add_section(fit, totals, effective);
    check_tails(fit, threshold);
    check_optimism(fit);
}

static zic_status require_pointwise(const zic_fit *fit, zic_error **error)
{
    if (fit->pointwise == NULL)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "only a fit just made by nuts or inla has pointwise criteria");
    return ZIC_OK;
}

zic_status zic_fit_pointwise_criterion(const zic_fit *fit, int32_t kind, double *values,
                                       int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(values);
    ZI_REQUIRE(kind >= 0 && kind <= ZIC_POINTWISE_PARETO_K,
               "`kind` %d is not a ZIC_POINTWISE value", kind);
    ZI_CHECK(require_pointwise(fit, error));
    ZI_REQUIRE_LENGTH(length, fit->pointwise->rows);
    zi_copy(values, fit->pointwise->values[kind], length);
    return ZIC_OK;
}

zic_status zic_fit_criterion_difference(const zic_fit *first, const zic_fit *second,
                                        int32_t statistic, double *difference, double *se,
                                        zic_error **error)
{
    ZI_REQUIRE_POINTER(first);
    ZI_REQUIRE_POINTER(second);
    ZI_REQUIRE_POINTER(difference);
    ZI_REQUIRE_POINTER(se);
    ZI_REQUIRE(statistic >= ZIC_STATISTIC_DIC && statistic <= ZIC_STATISTIC_LOOIC,
               "`statistic` %d is not DIC, WAIC or LOOIC", statistic);
    ZI_CHECK(require_pointwise(first, error));
    ZI_CHECK(require_pointwise(second, error));
    ZI_CHECK(zi_fits_require_same_measure(first, second, error));
    if (first->digest != second->digest || first->weight_kind != second->weight_kind ||
        first->pointwise->rows != second->pointwise->rows)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "the fits are to different rows, counts or weights, so they cannot be "
                       "compared");
    zi_total total =
        zi_pointwise_total(first->pointwise, second->pointwise, statistic - ZIC_STATISTIC_DIC);
    *difference = total.sum;
    *se = total.se;
    return ZIC_OK;
}
