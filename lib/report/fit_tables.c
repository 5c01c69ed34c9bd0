/* The tables that describe one fit. */
#include "base/memory.h"
#include "data/recipe.h"
#include "report/report.h"

#include <math.h>
#include <zicount/effects.h>
#include <zicount/request.h>

zic_result *zi_fit_start_table(const zic_fit *fit, const char *title)
{
    zic_result *table = zi_result_new(title, 0);
    for (int64_t j = 0; j < fit->size; j++) {
        zi_result_add_row(table);
        zi_result_set_text(table, "part",
                           zic_choice_name(ZIC_CHOICE_PART, zic_fit_parameter_part(fit, j)));
        zi_result_set_text(table, "name", fit->names[j]);
    }
    zi_result_present(table, "part", "Part", 0);
    zi_result_present(table, "name", "Parameter", 0);
    return table;
}

static void add_flags(const zic_fit *fit, zic_result *table)
{
    const char **flags = zi_result_strings(table, "flag");
    for (int64_t j = 0; flags && j < fit->size; j++)
        flags[j] =
            fit->flags[j] == ZIC_FLAG_NONE ? NULL : zic_choice_name(ZIC_CHOICE_FLAG, fit->flags[j]);
    zi_result_present(table, "flag", "Flag", 0);
}

/* Adds the ZIC_VALUES vectors up to `last`, and any later one that the method gives. */
static void add_values(const zic_fit *fit, int32_t last, zic_result *table)
{
    for (int32_t kind = 0; kind < ZI_VALUE_KINDS; kind++) {
        const char *name = zic_constant_name("values", kind);
        double *values =
            name && (kind <= last || fit->values[kind]) ? zi_result_numbers(table, name) : NULL;
        if (values && zic_fit_values(fit, kind, values, fit->size, NULL) != ZIC_OK)
            table->pool.failed = true;
        if (values && kind > ZIC_VALUES_P)
            zi_result_present(table, name, NULL, ZI_STYLE_HIDDEN);
    }
    zi_result_present(table, "z", NULL, 2);
}

static void add_intervals(const zic_fit *fit, double level, zic_result *table)
{
    double *lower = zi_result_numbers(table, "lower"), *upper = zi_result_numbers(table, "upper");
    if (upper && zic_fit_intervals(fit, level, ZIC_SCALE_LINK, NULL, lower, upper, fit->size,
                                   NULL) != ZIC_OK)
        table->pool.failed = true;
    zi_result_present_estimates(table, level);
}

zic_result *zi_fit_parameter_table(const zic_fit *fit, double level)
{
    zic_result *table = zi_fit_start_table(fit, "Parameters");
    add_flags(fit, table);
    add_values(fit, ZIC_VALUES_ESS_BULK, table);
    add_intervals(fit, level, table);
    return table;
}

/* Under the other links of the zero part, an exponentiated coefficient is no ratio. */
static bool has_ratio(const zic_fit *fit, int64_t j)
{
    int32_t part = zic_fit_parameter_part(fit, j);
    return part != ZIC_PART_LATENT &&
           (part != ZIC_PART_ZERO || fit->spec.law.link == ZIC_LINK_LOGIT);
}

zic_result *zi_fit_coefficient_table(const zic_fit *fit, double level)
{
    static const char *const plain[] = {"estimate", "lower", "upper"};
    static const char *const ratios[] = {"ratio", "ratio_lower", "ratio_upper"};
    zic_result *table = zi_fit_start_table(fit, "Coefficients");
    add_values(fit, ZIC_VALUES_P, table);
    add_intervals(fit, level, table);
    for (int k = 0; k < ZI_LENGTH(plain); k++) {
        double *x = zi_result_numbers(table, plain[k]),
               *ratio = zi_result_numbers(table, ratios[k]);
        for (int64_t j = 0; ratio && j < fit->size; j++) {
            /* Where the search stopped is no estimate, but a hyperparameter's limit is one. */
            if (k == 0 && fit->flags[j] != ZIC_FLAG_NONE && j < fit->first[ZI_PREDICTORS])
                x[j] = NAN;
            ratio[j] = has_ratio(fit, j) ? exp(x[j]) : NAN;
        }
        zi_result_present(table, ratios[k], "exp(Estimate)", k ? ZI_STYLE_HIDDEN : ZI_STYLE_USUAL);
    }
    add_flags(fit, table);
    for (const zi_paragraph *note = fit->notes; note; note = note->next)
        zi_result_add_note(table, "%s", note->text);
    return table;
}

zic_result *zi_fit_natural_table(const zic_fit *fit, double level)
{
    static const char *const columns[] = {"estimate", "se", "lower", "upper"};
    zic_result *table = zi_result_new("Parameters that all rows share", 0);
    zi_result_strings(table, "name");
    for (int32_t k = 0; zic_distribution_parameter_name(k); k++) {
        double x[ZI_LENGTH(columns)];
        if (zic_fit_natural(fit, k, level, &x[0], &x[1], &x[2], &x[3], NULL) != ZIC_OK) {
            zic_result_free(table);
            return NULL;
        }
        if (isnan(x[0]))
            continue;
        zi_result_add_row(table);
        zi_result_set_text(table, "name", zic_distribution_parameter_name(k));
        for (int c = 0; c < ZI_LENGTH(columns); c++)
            zi_result_set_number(table, columns[c], x[c]);
        zi_result_set_boolean(table, "limit", isnan(x[1]));
    }
    zi_result_present_estimates(table, level);
    return table;
}

zic_result *zi_fit_statistic_table(const zic_fit *fit, double level)
{
    static const char *const choices[] = {
        [ZIC_CHOICE_FAMILY] = "family", [ZIC_CHOICE_ZEROS] = "zeros",   [ZIC_CHOICE_LINK] = "link",
        [ZIC_CHOICE_METHOD] = "method", [ZIC_CHOICE_FIT_KIND] = "kind", [ZIC_CHOICE_STOP] = "stop"};
    zic_result *table = zi_result_new("The fit", 1);
    zi_result_set_text(table, "status", zic_choice_name(ZIC_CHOICE_OUTCOME, fit->outcome));
    zi_result_set_text(table, "formula", fit->recipe ? zi_recipe_formula(fit->recipe) : NULL);
    for (int32_t k = 0; k < ZI_LENGTH(choices); k++)
        if (choices[k])
            zi_result_set_text(table, choices[k], zic_choice_name(k, zic_fit_choice(fit, k)));
    for (int32_t k = 0; k < ZI_STATISTICS; k++) {
        bool always = k <= ZIC_STATISTIC_ITERATIONS || k == ZIC_STATISTIC_EFFECTIVE_DF;
        if ((always || !isnan(fit->statistics[k])) && zic_constant_name("statistic", k))
            zi_result_set_number(table, zic_constant_name("statistic", k),
                                 zic_fit_statistic(fit, k));
    }
    if (zic_fit_quadrature_nodes(fit) > 0)
        zi_result_set_integer(table, "nodes", zic_fit_quadrature_nodes(fit));
    return table;
}

static zic_result *note_table(const zic_fit *fit, double level)
{
    zic_result *table = zi_result_new("Notes", 0);
    zi_result_strings(table, "code");
    zi_result_strings(table, "note");
    for (const zi_paragraph *note = fit->notes; note; note = note->next) {
        zi_result_add_row(table);
        zi_result_set_text(table, "code", zic_choice_name(ZIC_CHOICE_NOTE, note->code));
        zi_result_set_text(table, "note", note->text);
    }
    return table;
}

static zic_status covariance_table(const zic_fit *fit, zic_result **table, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    int64_t n = fit->size;
    ZI_CHECK(zi_require_memory(2 * (double)n * (double)n, "the table of covariances",
                               "absorb factors of many levels with fe()", error));
    double *matrix = ZI_NEW_RAW(&pool, double, n *n);
    *table = zi_result_new("Covariance of the estimates", n);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    ZI_TRY(zic_fit_covariance(fit, matrix, n * n, error));
    for (int64_t j = 0; j < n; j++) {
        const char *part = zic_choice_name(ZIC_CHOICE_PART, zic_fit_parameter_part(fit, j));
        const char *name = zi_pool_format(&pool, "%s_%s", part, fit->names[j]);
        ZI_TRY(ZI_POOL_STATUS(&pool, error));
        zi_result_column *column = zi_result_add_column(*table, name, ZIC_CELL_NUMBER);
        if (column)
            zi_copy(column->numbers, matrix + j * n, n);
    }
out:
    zi_pool_free(&pool);
    return status;
}

static zic_status effect_table(const zic_fit *fit, zic_result **table, zic_error **error)
{
    int64_t count = zic_fit_effect_count(fit);
    zic_result *made = *table = zi_result_new("Latent effects", count);
    for (int32_t label = ZIC_EFFECT_TERM; label <= ZIC_EFFECT_NAME; label++) {
        const char **labels = zi_result_strings(made, zic_constant_name("effect", label));
        for (int64_t e = 0; labels && e < count; e++)
            labels[e] = zi_pool_string(&made->pool, zic_fit_effect_label(fit, e, label));
    }
    const char **parts = zi_result_strings(made, "part");
    for (int64_t e = 0; parts && e < count; e++)
        parts[e] = zic_choice_name(ZIC_CHOICE_PART, zic_fit_effect_part(fit, e));
    double *estimate = zi_result_numbers(made, "estimate"), *se = zi_result_numbers(made, "se");
    return se && count > 0 ? zic_fit_effects(fit, estimate, se, count, error) : ZIC_OK;
}

/* Each has one of the two functions. */
static const struct {
    const char *name;
    zic_result *(*at_level)(const zic_fit *fit, double level);
    zic_status (*make)(const zic_fit *fit, zic_result **table, zic_error **error);
} tables[] = {
    {"coefficients", zi_fit_coefficient_table},
    {"parameters", zi_fit_parameter_table},
    {"natural", zi_fit_natural_table},
    {"smooths", zi_fit_smooth_table},
    {"statistics", zi_fit_statistic_table},
    {"notes", note_table},
    {"inputs", zi_fit_input_table},
    {"levels", zi_fit_level_table},
    {"terms", zi_fit_term_table},
    {"priors", zi_fit_prior_table},
    {"covariance", .make = covariance_table},
    {"effects", .make = effect_table},
    {"draws", .make = zi_fit_draw_table},
    {"effect_draws", .make = zi_fit_effect_draw_table},
};

static zic_status refuse_name(const char *name, zic_error **error)
{
    zi_text known = {0};
    for (int64_t k = 0; k < ZI_LENGTH(tables); k++)
        zi_text_add(&known, "%s%s", k ? ", " : "", tables[k].name);
    zic_status status =
        known.failed ? ZI_OUT_OF_MEMORY(error)
                     : ZI_FAIL(error, ZIC_ERROR_ARGUMENT,
                               "a fit has no table \"%s\"; choose from %s", name, known.data);
    zi_text_free(&known);
    return status;
}

zic_status zic_fit_describe(const zic_fit *fit, const char *name, double level, zic_result **result,
                            zic_error **error)
{
    ZI_REQUIRE_POINTER(result);
    *result = NULL;
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(name);
    ZI_REQUIRE(level > 0 && level < 1, "`level` is %g, but must lie between 0 and 1", level);
    for (int64_t k = 0; k < ZI_LENGTH(tables); k++) {
        if (strcmp(tables[k].name, name) != 0)
            continue;
        zic_result *made = tables[k].at_level ? tables[k].at_level(fit, level) : NULL;
        zic_status status = tables[k].make ? tables[k].make(fit, &made, error) : ZIC_OK;
        return zi_result_deliver(made, status, result, error);
    }
    return refuse_name(name, error);
}
