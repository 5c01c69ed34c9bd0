/* The report for people to read. */
#include "data/recipe.h"
#include "report/report.h"
#include "result/small_sample.h"
#include "result/smooths.h"

#include <math.h>

void zi_response_distribution_describe(const zi_response_distribution *law, zi_text *text)
{
    static const char *const before[] = {"", "Zero-inflated ", "", "Zero-truncated "};
    const char *title = zi_family_find(law->family, ZI_ISA_BASELINE)->title;
    bool lower = before[law->zeros][0] == '\0' && title[0] >= 'a';
    zi_text_add(text, "%s%c%s%s", before[law->zeros], lower ? title[0] - 'a' + 'A' : title[0],
                title + 1, law->zeros == ZIC_ZEROS_HURDLE ? " hurdle" : "");
    if (law->threshold > 0)
        zi_text_add(text, " (at %lld)", (long long)law->threshold);
}

static void add_heading(const zic_fit *fit, zi_text *text)
{
    static const char *const methods[] = {
        [ZIC_METHOD_NEWTON] = "maximum likelihood (Newton-Raphson)",
        [ZIC_METHOD_EM] = "maximum likelihood (EM)",
        [ZIC_METHOD_QUADRATURE] = "maximum likelihood (adaptive quadrature)",
        [ZIC_METHOD_LAPLACE] = "maximum likelihood (Laplace approximation)",
        [ZIC_METHOD_EP] = "maximum likelihood (expectation propagation)",
        [ZIC_METHOD_INLA] = "integrated nested Laplace approximation",
        [ZIC_METHOD_NUTS] = "the No-U-Turn sampler"};
    static const char *const outcomes[] = {"converged", "converged to a boundary; see the notes",
                                           "NOT CONVERGED; see the notes"};
    zi_response_distribution_describe(&fit->spec.law, text);
    if (zi_fit_has_only_smooths(fit) && !zi_fit_is_posterior(fit) && fit->spec.reml == ZI_REML_ON)
        zi_text_add(text, " model, by penalised likelihood, with smoothness by REML\n");
    else
        zi_text_add(text, " model, by %s%s\n",
                    fit->spec.penalty > 0 || fit->stabilised ? "penalised " : "",
                    methods[fit->spec.method]);
    if (fit->recipe)
        zi_text_add(text, "Formula: %s\n", zi_recipe_formula(fit->recipe));
    zi_text_add(text, "Observations: %.15g", fit->statistics[ZIC_STATISTIC_NOBS]);
    if (fit->statistics[ZIC_STATISTIC_DROPPED_ROWS] > 0)
        zi_text_add(text, " (rows dropped for a missing value: %.0f)",
                    fit->statistics[ZIC_STATISTIC_DROPPED_ROWS]);
    zi_text_add(text, "\nStatus: %s\n", outcomes[fit->outcome]);
}

/* Adds what a part models, and returns the name of its exponentiated coefficients, or NULL. */
static const char *add_part_title(const zic_fit *fit, int32_t part, zi_text *text)
{
    const zi_response_distribution *law = &fit->spec.law;
    const zi_family *family = zi_fit_family(fit);
    switch (part) {
    case ZIC_PART_COUNT:
        zi_text_add(text, "\nCount part: %s%s\n",
                    family->needs_trials ? "log odds of a success" : "log of the mean",
                    law->zeros == ZIC_ZEROS_NONE             ? ""
                    : family->support == ZI_SUPPORT_POSITIVE ? " of the positive amounts"
                    : law->zeros == ZIC_ZEROS_INFLATED       ? ", outside the structural zeros"
                                                             : ", before truncation");
        return family->needs_trials              ? "Odds ratio"
               : zi_family_is_continuous(family) ? "Mean ratio"
                                                 : "Rate ratio";
    case ZIC_PART_ZERO:
        zi_text_add(text, "\nZero part: %s of the probability of ",
                    zic_choice_name(ZIC_CHOICE_LINK, law->link));
        if (law->threshold > 0)
            zi_text_add(text, "a count up to %lld\n", (long long)law->threshold);
        else
            zi_text_add(text, "a %szero (positive means more zeros)\n",
                        law->zeros == ZIC_ZEROS_INFLATED ? "structural " : "");
        return law->link == ZIC_LINK_LOGIT ? "Odds ratio" : NULL;
    case ZIC_PART_DISPERSION:
        zi_text_add(text, "\nDispersion part: %s\n", family->extras[0].meaning);
        for (int k = 1; k < family->extra_predictors; k++)
            zi_text_add(text, "and %s: %s\n", fit->names[fit->first[ZI_DISPERSION + k]],
                        family->extras[k].meaning);
        return "exp(Est.)";
    default:
        zi_text_add(text, "\nLatent terms\n");
        return NULL;
    }
}

static void add_number(zi_text *text, int width, double x)
{
    if (isnan(x))
        zi_text_add(text, " %*s", width, "");
    else if (x == 0 || (fabs(x) >= 1e-3 && fabs(x) < 1e4))
        zi_text_add(text, " %*.4f", width, x);
    else
        zi_text_add(text, " %*.2e", width, x);
}

/* Beyond so many degrees of freedom t is normal to the digits shown. */
static void add_df(const zic_fit *fit, int64_t j, zi_text *text)
{
    const double most_shown = 999;
    double df = zi_parameter_uncertainty(fit, j).df;
    if (j >= fit->first[ZI_PREDICTORS])
        zi_text_add(text, " %5s", "");
    else if (df > most_shown)
        zi_text_add(text, "  >%.0f", most_shown);
    else
        zi_text_add(text, " %5.1f", df);
}

static void add_test(const zic_fit *fit, int64_t j, double se, zi_text *text)
{
    double z = fit->estimate[j] / se,
           p = zi_uncertainty_p(zi_parameter_uncertainty(fit, j), fit->estimate[j]);
    if (fit->values[ZIC_VALUES_RHAT])
        zi_text_add(text, " %7.3f %7.0f", fit->values[ZIC_VALUES_RHAT][j],
                    fit->values[ZIC_VALUES_ESS_BULK][j]);
    else if (fit->quantiles)
        return;
    else if (j >= fit->first[ZI_PREDICTORS])
        zi_text_add(text, " %7s %7s", "", "");
    else if (p < 1e-4)
        zi_text_add(text, fabs(z) < 1e3 ? " %7.2f <0.0001" : " %7.0e <0.0001", z);
    else
        zi_text_add(text, " %7.2f %7.4f", z, p);
}

static void add_parameter(const zic_fit *fit, int64_t j, bool ratios, double level, zi_text *text)
{
    if (fit->flags[j] != ZIC_FLAG_NONE) {
        /* Where the search stopped is no estimate, but a hyperparameter's limit is one. */
        add_number(text, 9,
                   j >= fit->first[ZI_PREDICTORS] ? round(fit->estimate[j] * 1e3) / 1e3 : NAN);
        zi_text_add(text, " (%s)\n", zic_choice_name(ZIC_CHOICE_FLAG, fit->flags[j]));
        return;
    }
    double se = zi_fit_standard_error(fit, j), bounds[2];
    zi_fit_interval(fit, j, se, level, bounds);
    add_number(text, 9, fit->estimate[j]);
    add_number(text, 9, se);
    if (fit->small_sample)
        add_df(fit, j, text);
    add_test(fit, j, se, text);
    if (ratios)
        add_number(text, 11, exp(fit->estimate[j]));
    for (int side = 0; side < 2; side++)
        add_number(text, 9, ratios ? exp(bounds[side]) : bounds[side]);
    zi_text_add(text, "\n");
}

static void add_interval_headings(double level, zi_text *text)
{
    zi_text_add(text, " %8.6g%% %8.6g%%\n", 50 * (1 - level), 50 * (1 + level));
}

/* A maximum shows its smooths by their degrees of freedom, and not by their sds. */
static bool is_shown(const zic_fit *fit, int64_t j)
{
    return zi_fit_is_posterior(fit) || !zi_fit_is_smoothing_parameter(fit, j);
}

static void add_smooths(const zic_fit *fit, double level, zi_text *text)
{
    zic_result *table = zi_fit_smooth_table(fit, level);
    zi_text_add(text, "\n");
    zi_result_add_to_text(table, ZIC_FORMAT_TEXT, text);
    zic_result_free(table);
}

static void add_part(const zic_fit *fit, int32_t part, int64_t name_width, double level,
                     zi_text *text)
{
    const char *ratio = add_part_title(fit, part, text);
    zi_text_add(text, "  %*s %9s %9s", (int)name_width, "", fit->quantiles ? "Mean" : "Estimate",
                fit->quantiles ? "SD" : "SE");
    if (fit->small_sample)
        zi_text_add(text, " %5s", part == ZIC_PART_LATENT ? "" : "df");
    if (fit->values[ZIC_VALUES_RHAT])
        zi_text_add(text, " %7s %7s", "R-hat", "ESS");
    else if (!fit->quantiles)
        zi_text_add(text, " %7s %7s", part == ZIC_PART_LATENT ? "" : "z",
                    part == ZIC_PART_LATENT ? "" : "p");
    if (ratio)
        zi_text_add(text, " %11s", ratio);
    add_interval_headings(level, text);
    for (int64_t j = 0; j < fit->size; j++) {
        if (zic_fit_parameter_part(fit, j) != part || !is_shown(fit, j))
            continue;
        zi_text_add(text, "  ");
        zi_text_add_padded(text, fit->names[j], name_width);
        add_parameter(fit, j, ratio != NULL, level, text);
    }
}

static void add_natural_parameters(const zic_fit *fit, double level, zi_text *text)
{
    enum {
        NAME_WIDTH = sizeof "probability" - 1
    };
    bool first = true;
    for (int32_t k = 0; zic_distribution_parameter_name(k); k++) {
        double x[4];
        if (zic_fit_natural(fit, k, level, &x[0], &x[1], &x[2], &x[3], NULL) != ZIC_OK ||
            isnan(x[0]))
            continue;
        if (first) {
            zi_text_add(text,
                        "\nParameters that all rows share, on their natural scale\n  %*s %9s %9s",
                        NAME_WIDTH, "", "Estimate", "SE");
            add_interval_headings(level, text);
        }
        first = false;
        zi_text_add(text, "  %-*s", NAME_WIDTH, zic_distribution_parameter_name(k));
        for (int j = 0; j < (isnan(x[1]) ? 1 : 4); j++)
            add_number(text, 9, x[j]);
        zi_text_add(text, isnan(x[1]) ? " (limit)\n" : "\n");
    }
}

static void add_criteria(const zic_fit *fit, zi_text *text)
{
    static const char *const names[] = {
        [ZIC_STATISTIC_AIC] = "AIC", "AICc", "BIC", "DIC", "WAIC", "LOOIC"};
    const double *statistics = fit->statistics;
    if (!isnan(zic_fit_statistic(fit, ZIC_STATISTIC_LOGLIK)))
        zi_text_add(text,
                    zi_fit_curve_count(fit) > 0 && !zi_fit_is_posterior(fit)
                        ? "\nLog-likelihood %.3f at the fitted curves, on %.2f effective parameters"
                        : "\nLog-likelihood %.3f on %.0f parameters",
                    statistics[ZIC_STATISTIC_LOGLIK], statistics[ZIC_STATISTIC_DF]);
    const char *separator = "\n";
    for (int k = ZIC_STATISTIC_AIC; k < ZI_LENGTH(names); k++)
        if (!isnan(statistics[k])) {
            zi_text_add(text, "%s%s %.2f", separator, names[k], statistics[k]);
            separator = "   ";
        }
    zi_text_add(text, "\n");
}

void zi_fit_add_summary(const zic_fit *fit, double level, zi_text *text)
{
    add_heading(fit, text);
    int64_t name_width = 0;
    for (int64_t j = 0; j < fit->size; j++)
        name_width = zi_max(name_width, is_shown(fit, j) ? zi_string_width(fit->names[j]) : 0);
    for (int64_t j = 0, part = -1; j < fit->size; j++)
        if (zic_fit_parameter_part(fit, j) != part && is_shown(fit, j)) {
            part = zic_fit_parameter_part(fit, j);
            add_part(fit, (int32_t)part, name_width, level, text);
        }
    if (zi_fit_curve_count(fit) > 0)
        add_smooths(fit, level, text);
    add_natural_parameters(fit, level, text);
    add_criteria(fit, text);
    for (const zi_paragraph *section = fit->sections; section; section = section->next)
        zi_text_add(text, "\n%s", section->text);
    for (const zi_paragraph *note = fit->notes; note; note = note->next) {
        zi_text_add(text, note == fit->notes ? "\nNotes\n" : "\n");
        zi_text_add_wrapped(text, note->text, 2);
    }
}

zic_status zic_fit_summary(const zic_fit *fit, char *buffer, int64_t capacity, int64_t *needed,
                           zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    zi_text text = {0};
    zi_fit_add_summary(fit, ZI_USUAL_LEVEL, &text);
    return zi_text_deliver(&text, buffer, capacity, needed, error);
}
