/* zicount fit */
#include "cli.h"

static int run(const char *const *operands)
{
    zic_spec *spec = cli_chosen_spec();
    double started = cli_seconds();
    zic_table *table = cli_read_table(operands[0]);
    double read = cli_seconds();
    zic_design *design = cli_build_design(table, operands[1]);
    double built = cli_seconds();
    zic_fit *fit = NULL;
    CHECK(zic_fit_new(spec, design, &fit, &error));
    cli_result result = {table, design, spec, fit, NULL};
    for (int g = 0; cli_active_group(g); g++, result.fit = fit)
        if (cli_active_group(g)->revise)
            cli_active_group(g)->revise(&result, &fit);
    double fitted = cli_seconds();

    if (cli_has("json")) {
        result.json = cli_fit_json(fit);
        json_object_set_new(result.json, "seconds",
                            json_pack("{s:f, s:f, s:f}", "read", read - started, "design",
                                      built - read, "fit", fitted - built));
    } else {
        PRINT_TEXT(zic_fit_summary, fit);
    }
    for (int g = 0; cli_active_group(g); g++)
        if (cli_active_group(g)->on_result)
            cli_active_group(g)->on_result(&result);
    if (result.json)
        cli_print_json(result.json);
    int status = cli_exit_status(fit);
    zic_fit_free(fit);
    zic_design_free(design);
    zic_table_free(table);
    zic_spec_free(spec);
    return status;
}

static const cli_command fit_command = {
    "fit",
    "DATA.csv FORMULA",
    "Fit one model and report it",
    CLI_INPUT | CLI_DESIGN | CLI_MODEL | CLI_METHOD | CLI_RESULT,
    (const cli_option[]){{"json", NULL, "print the report as JSON"}, {NULL}},
    run};
CLI_COMMAND(fit_command)
