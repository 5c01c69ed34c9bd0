/* The list of operations and of groups of options, and their descriptions. */
#include "request/request.h"

extern const zi_operation zi_fit_operation, zi_compare_operation, zi_step_operation,
    zi_batch_operation, zi_show_operation, zi_predict_operation, zi_margins_operation,
    zi_residuals_operation, zi_check_operation, zi_simulate_operation, zi_generate_operation,
    zi_means_operation, zi_curves_operation, zi_draws_operation, zi_total_operation,
    zi_field_operation, zi_risk_operation, zi_map_operation, zi_table_operation,
    zi_design_operation, zi_analyse_operation;

static const zi_operation *const operations[] = {
    &zi_fit_operation,     &zi_compare_operation,  &zi_step_operation,     &zi_batch_operation,
    &zi_show_operation,    &zi_predict_operation,  &zi_margins_operation,  &zi_residuals_operation,
    &zi_check_operation,   &zi_simulate_operation, &zi_generate_operation, &zi_means_operation,
    &zi_curves_operation,  &zi_draws_operation,    &zi_total_operation,    &zi_field_operation,
    &zi_risk_operation,    &zi_map_operation,      &zi_table_operation,    &zi_design_operation,
    &zi_analyse_operation,
};

extern const zi_option_group zi_data_options, zi_formula_options, zi_family_options,
    zi_column_options, zi_survey_options, zi_method_options, zi_geometry_options,
    zi_posterior_options, zi_uncertainty_options, zi_test_options, zi_after_fit_options,
    zi_validation_options, zi_running_options;

/* In the order of the help, and of what they add to a report. */
static const struct {
    const zi_option_group *group;
    unsigned taken_by;
} groups[] = {
    {&zi_data_options, ZI_TAKES_DATA | ZI_TAKES_DESIGN},
    {&zi_formula_options, ZI_TAKES_DESIGN},
    {&zi_family_options, ZI_TAKES_FAMILY},
    {&zi_column_options, ZI_TAKES_DESIGN},
    {&zi_survey_options, ZI_TAKES_DESIGN},
    {&zi_method_options, ZI_TAKES_METHOD},
    {&zi_geometry_options, ZI_TAKES_DESIGN},
    {&zi_posterior_options, ZI_TAKES_METHOD},
    {&zi_uncertainty_options, ZI_TAKES_ANALYSIS},
    {&zi_test_options, ZI_TAKES_ANALYSIS},
    {&zi_after_fit_options, ZI_TAKES_ANALYSIS},
    {&zi_validation_options, ZI_TAKES_ANALYSIS | ZI_TAKES_VALIDATION},
    {&zi_running_options, ZI_TAKES_METHOD | ZI_TAKES_RUNNING},
};

const zi_option_group *zi_operation_group(const zi_operation *operation, int index)
{
    for (int64_t g = 0; g < ZI_LENGTH(groups); g++)
        if ((groups[g].taken_by & operation->groups) && index-- == 0)
            return groups[g].group;
    return NULL;
}

zic_status zi_operation_find(const char *name, const zi_operation **operation, zic_error **error)
{
    for (int64_t k = 0; k < ZI_LENGTH(operations); k++)
        if (strcmp(operations[k]->name, name) == 0) {
            *operation = operations[k];
            return ZIC_OK;
        }
    return ZI_FAIL(error, ZIC_ERROR_ARGUMENT, "there is no operation \"%s\"", name);
}

zic_status zic_request_operations(zic_result **result, zic_error **error)
{
    ZI_REQUIRE_POINTER(result);
    zic_result *table = zi_result_new("Operations", 0);
    for (int64_t k = 0; k < ZI_LENGTH(operations); k++) {
        zi_result_add_row(table);
        zi_result_set_text(table, "name", operations[k]->name);
        zi_result_set_text(table, "summary", operations[k]->summary);
    }
    return zi_result_deliver(table, ZIC_OK, result, error);
}

static void describe(const char *group, const zi_option *options, zic_result *table)
{
    static const char *const types[] = {
        [ZI_OPTION_TEXT] = "text",     [ZI_OPTION_WHOLE] = "whole",
        [ZI_OPTION_NUMBER] = "number", [ZI_OPTION_PROBABILITY] = "number",
        [ZI_OPTION_WORD] = "word",     [ZI_OPTION_TABLE] = "table"};
    for (; table && options && options->name; options++) {
        zi_text help = {0};
        if (strcmp(options->name, "family") == 0)
            zi_add_family_help(&help);
        zi_text_add(&help, "%s", options->help);
        table->pool.failed |= help.failed;
        zi_result_add_row(table);
        zi_result_set_text(table, "group", group);
        zi_result_set_text(table, "name", options->name);
        zi_result_set_text(table, "type", options->placeholder ? types[options->type] : "switch");
        zi_result_set_text(table, "value", options->placeholder);
        zi_result_set_boolean(table, "repeats", strstr(options->help, "be repeated") != NULL);
        zi_result_set_text(table, "help", help.data);
        zi_text_free(&help);
    }
}

zic_status zic_request_options(const char *operation, zic_result **result, zic_error **error)
{
    ZI_REQUIRE_POINTER(result);
    *result = NULL;
    ZI_REQUIRE_POINTER(operation);
    const zi_operation *found = NULL;
    ZI_CHECK(zi_operation_find(operation, &found, error));
    zic_result *table = zi_result_new(found->summary, 0);
    describe("Options", found->options, table);
    for (int g = 0; zi_operation_group(found, g); g++)
        describe(zi_operation_group(found, g)->title, zi_operation_group(found, g)->options, table);
    return zi_result_deliver(table, ZIC_OK, result, error);
}
