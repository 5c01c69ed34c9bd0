/* zicount fit */
#include "cli.h"

static int run(const char *const *operands)
{
    zic_spec *spec = cli_chosen_spec(operands[1]);
    double started = cli_seconds();
    zic_table *table = cli_read_table(operands[0]);
    double read = cli_seconds();
    zic_design *design = cli_build_design(table, operands[1]);
    double built = cli_seconds();
    zic_fit *fit = NULL;
    CHECK(zic_fit_new(spec, design, &fit, &error));
    json_t *seconds = json_pack("{s:f, s:f, s:f}", "read", read - started, "design", built - read,
                                "fit", cli_seconds() - built);
    int status = cli_report_fit(table, design, spec, &fit, json_pack("{s:o}", "seconds", seconds));
    zic_fit_free(fit);
    zic_design_free(design);
    zic_table_free(table);
    zic_spec_free(spec);
    return status;
}

const cli_command fit_command = {
    "fit",
    "DATA.csv FORMULA",
    "Fit one model and report it",
    CLI_INPUT | CLI_DESIGN | CLI_MODEL | CLI_METHOD | CLI_RESULT,
    (const cli_option[]){{"json", NULL, "print the report as JSON"}, {NULL}},
    run};
