/* Reports a fit, for people or as JSON. */
#include "cli.h"

#include <math.h>

static json_t *name_json(int32_t choice, int32_t value)
{
    return json_string(zic_choice_name(choice, value));
}

static json_t *parameters_json(const zic_fit *fit)
{
    static const char *const keys[] = {[ZIC_VALUES_ESTIMATE] = "estimate",
                                       [ZIC_VALUES_SE] = "se",
                                       [ZIC_VALUES_Z] = "z",
                                       [ZIC_VALUES_P] = "p",
                                       [ZIC_VALUES_RHAT] = "rhat",
                                       [ZIC_VALUES_ESS_BULK] = "ess_bulk",
                                       "lower",
                                       "upper"};
    enum {
        LOWER = ZIC_VALUES_ESS_BULK + 1,
        UPPER,
        KEYS
    };
    int64_t count = zic_fit_parameter_count(fit);
    double *values = cli_allocate(KEYS * count, sizeof *values);
    for (int32_t kind = 0; kind < LOWER; kind++)
        CHECK(zic_fit_values(fit, kind, values + kind * count, count, &error));
    CHECK(zic_fit_intervals(fit, cli_level(), ZIC_SCALE_LINK, NULL, values + LOWER * count,
                            values + UPPER * count, count, &error));
    json_t *parameters = json_array();
    for (int64_t j = 0; j < count; j++) {
        int32_t flag = zic_fit_parameter_flag(fit, j);
        json_t *parameter = json_pack(
            "{s:o, s:s, s:o}", "part", name_json(ZIC_CHOICE_PART, zic_fit_parameter_part(fit, j)),
            "name", zic_fit_parameter_name(fit, j), "flag",
            flag == ZIC_FLAG_NONE ? json_null() : name_json(ZIC_CHOICE_FLAG, flag));
        for (int key = 0; key < KEYS; key++)
            json_object_set_new(parameter, keys[key], cli_json_number(values[key * count + j]));
        json_array_append_new(parameters, parameter);
    }
    free(values);
    return parameters;
}

/* JSON has no infinity, so the estimate of an infinite limit is null. */
static json_t *natural_json(const zic_fit *fit)
{
    json_t *natural = json_object();
    for (int32_t k = 0; zic_distribution_parameter_name(k); k++) {
        double estimate, se, lower, upper;
        CHECK(zic_fit_natural(fit, k, cli_level(), &estimate, &se, &lower, &upper, &error));
        if (!isnan(estimate))
            json_object_set_new(natural, zic_distribution_parameter_name(k),
                                json_pack("{s:o, s:o, s:o, s:o, s:b}", "estimate",
                                          cli_json_number(estimate), "se", cli_json_number(se),
                                          "lower", cli_json_number(lower), "upper",
                                          cli_json_number(upper), "limit", isnan(se)));
    }
    return natural;
}

const char *cli_statistic_name(int32_t statistic)
{
    static const char *const statistics[] = {[ZIC_STATISTIC_LOGLIK] = "loglik",
                                             [ZIC_STATISTIC_DF] = "df",
                                             [ZIC_STATISTIC_NOBS] = "nobs",
                                             [ZIC_STATISTIC_AIC] = "aic",
                                             [ZIC_STATISTIC_AICC] = "aicc",
                                             [ZIC_STATISTIC_BIC] = "bic",
                                             [ZIC_STATISTIC_DIC] = "dic",
                                             [ZIC_STATISTIC_WAIC] = "waic",
                                             [ZIC_STATISTIC_LOOIC] = "looic",
                                             [ZIC_STATISTIC_DROPPED_ROWS] = "dropped_rows",
                                             [ZIC_STATISTIC_ITERATIONS] = "iterations"};
    return statistics[statistic];
}

json_t *cli_fit_json(const zic_fit *fit)
{
    static const char *const choices[] = {[ZIC_CHOICE_FAMILY] = "family",
                                          [ZIC_CHOICE_ZEROS] = "zeros",
                                          [ZIC_CHOICE_LINK] = "link",
                                          [ZIC_CHOICE_METHOD] = "method"};
    json_t *report =
        json_pack("{s:o}", "status", name_json(ZIC_CHOICE_OUTCOME, zic_fit_outcome(fit)));
    for (int32_t k = 0; k <= ZIC_CHOICE_METHOD; k++)
        json_object_set_new(report, choices[k], name_json(k, zic_fit_choice(fit, k)));
    for (int32_t k = 0; k <= ZIC_STATISTIC_ITERATIONS; k++)
        json_object_set_new(report, cli_statistic_name(k),
                            cli_json_number(zic_fit_statistic(fit, k)));
    json_object_set_new(report, "parameters", parameters_json(fit));
    json_object_set_new(
        report, "dispersion",
        json_pack("s?", zic_family_dispersion(zic_fit_choice(fit, ZIC_CHOICE_FAMILY))));
    json_object_set_new(report, "natural", natural_json(fit));
    json_t *notes = json_array();
    for (int64_t i = 0; i < zic_fit_note_count(fit); i++)
        json_array_append_new(notes, json_string(zic_fit_note(fit, i)));
    json_object_set_new(report, "notes", notes);
    return report;
}

int cli_exit_status(const zic_fit *fit)
{
    return zic_fit_outcome(fit) == ZIC_OUTCOME_NOT_CONVERGED ? EXIT_NOT_CONVERGED : EXIT_SUCCESS;
}

int cli_report_fit(const zic_table *table, const zic_design *design, const zic_spec *spec,
                   zic_fit **fit, json_t *extra)
{
    cli_result result = {table, design, spec, *fit, NULL};
    for (int g = 0; cli_active_group(g); g++, result.fit = *fit)
        if (cli_active_group(g)->revise)
            cli_active_group(g)->revise(&result, fit);
    if (cli_has("json")) {
        result.json = cli_fit_json(*fit);
        json_object_update(result.json, extra);
    } else {
        PRINT_TEXT(zic_fit_summary, *fit);
    }
    json_decref(extra);
    for (int g = 0; cli_active_group(g); g++)
        if (cli_active_group(g)->on_result)
            cli_active_group(g)->on_result(&result);
    if (result.json)
        cli_print_json(result.json);
    return cli_exit_status(*fit);
}
