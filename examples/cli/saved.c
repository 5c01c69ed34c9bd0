/* Loads a saved model and applies it to a file; zicount show. */
#include "saved.h"

zic_fit *cli_load_fit(const char *path)
{
    zic_fit *fit = NULL;
    CHECK(zic_fit_load(cli_is_standard_input(path) ? "/dev/stdin" : path, &fit, &error));
    return fit;
}

cli_applied cli_apply_model(const char *const *operands)
{
    static const char *const names[] = {"auto", "known", "new", "population", "typical", NULL};
    int32_t groups = cli_word("groups", names, ZIC_GROUPS_AUTO);
    cli_applied applied = {.fit = cli_load_fit(operands[0])};
    applied.table = cli_read_table(operands[1]);
    CHECK(zic_design_from_fit(applied.table, applied.fit, &applied.design, &error));
    zic_spec *spec = cli_new_spec(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE);
    CHECK(zic_prediction_new(applied.fit, applied.design, spec, &applied.prediction, &error));
    zic_spec_free(spec);
    CHECK(zic_prediction_set_groups(applied.prediction, groups, &error));
    CHECK(zic_prediction_set_level(applied.prediction, cli_level(), &error));
    return applied;
}

int cli_finish_applied(cli_applied *applied)
{
    int status = cli_exit_status(applied->fit);
    cli_clear_progress();
    if (status == EXIT_NOT_CONVERGED)
        fputs("zicount: the saved model did not converge, so these results are not to be trusted; "
              "`zicount show` says why\n",
              stderr);
    zic_prediction_free(applied->prediction);
    zic_design_free(applied->design);
    zic_table_free(applied->table);
    zic_fit_free(applied->fit);
    return status;
}

static int show(const char *const *operands)
{
    zic_fit *fit = cli_load_fit(operands[0]);
    if (cli_has("json"))
        cli_print_json(cli_fit_json(fit));
    else
        PRINT_TEXT(zic_fit_summary, fit);
    if (cli_has("plot"))
        cli_plot_fit(fit, NULL, cli_text("plot"));
    int status = cli_exit_status(fit);
    zic_fit_free(fit);
    return status;
}

const cli_command show_command = {
    "show",
    "MODEL.json",
    "Report a saved model",
    0,
    (const cli_option[]){
        {"json", NULL, "print the report as JSON"},
        {"plot", "FILE.svg", "plot the coefficients; also .png or .pdf", CLI_FIGURE},
        {NULL}},
    show};
