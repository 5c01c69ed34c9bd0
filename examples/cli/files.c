/* The options that write a fit, or its tables, to files. */
#include "cli.h"

void cli_save_table(const zic_result *table, const char *path)
{
    FILE *file = cli_create();
    cli_write_result(file, table, ZIC_FORMAT_CSV);
    cli_commit(file, path);
}

void cli_save_fit_table(const zic_fit *fit, const char *name, const char *path)
{
    zic_result *table = NULL;
    CHECK(zic_fit_describe(fit, name, cli_level(), &table, &error));
    cli_save_table(table, path);
    zic_result_free(table);
}

static void write_files(const zic_report *report)
{
    const zic_fit *fit = zic_report_fit(report, 0);
    if (cli_has("effects") && zic_fit_effect_count(fit) == 0)
        cli_fail("--effects needs a latent term in the formula, such as (1 | id)");
    if (cli_has("effects"))
        cli_save_fit_table(fit, "effects", cli_text("effects"));
}

const cli_group files_group = {
    "Files",
    (const cli_option[]){
        {"save", "MODEL.json", "save the model, for the commands that take one", CLI_FILE},
        {"plot", "FILE.svg", CLI_PLOT_HELP, CLI_FIGURE},
        {"effects", "FILE.csv",
         "write each latent effect, such as a group's conditional mode, with its error", CLI_FILE},
        {NULL}},
    .write = write_files};
