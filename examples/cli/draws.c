/* Writes a posterior's draws, its pointwise criteria and its trace plot. */
#include "../plot/plot.h"
#include "cli.h"

#include <string.h>

enum {
    MOST_TRACES = 24,
    MOST_TRACE_POINTS = 1000,
    INDEX_COLUMNS = 3 /* .chain, .iteration and .draw */
};

/* Copies a line without its index columns, and returns the next line. */
static const char *copy_line(const char *line, FILE *file)
{
    for (int k = 0; k < INDEX_COLUMNS; k++)
        line = strchr(line, ',') + 1;
    size_t length = strcspn(line, "\n") + 1;
    fwrite(line, 1, length, file);
    return line + length;
}

/* Each chain in a file of its own, as CmdStan writes them. */
static void write_chains(const zic_fit *fit, const char *prefix)
{
    zic_result *draws = NULL;
    int64_t size = 0;
    CHECK(zic_fit_describe(fit, "draws", cli_level(), &draws, &error));
    CHECK(zic_result_format(draws, ZIC_FORMAT_CSV, NULL, 0, &size, &error));
    char *text = cli_allocate(size, 1);
    CHECK(zic_result_format(draws, ZIC_FORMAT_CSV, text, size, NULL, &error));
    const char *line = strchr(text, '\n') + 1;
    for (int64_t chain = 0; chain < zic_fit_chain_count(fit); chain++) {
        char *path = cli_chain_path(prefix, chain);
        FILE *file = cli_create();
        copy_line(text, file);
        for (int64_t i = 0; i < zic_fit_draw_count(fit); i++)
            line = copy_line(line, file);
        cli_commit(file, path);
        free(path);
    }
    free(text);
    zic_result_free(draws);
}

static void draw_trace(plot *figure, const zic_fit *fit, int64_t j, double rhat)
{
    int64_t chains = zic_fit_chain_count(fit), draws = zic_fit_draw_count(fit);
    int64_t step = (draws + MOST_TRACE_POINTS - 1) / MOST_TRACE_POINTS, points = draws / step;
    double *values = cli_allocate(chains * draws, sizeof *values);
    double x[MOST_TRACE_POINTS], y[MOST_TRACE_POINTS];
    char label[64], style[32];
    CHECK(zic_fit_draws(fit, j, values, chains * draws, &error));
    snprintf(label, sizeof label, "Draw (R-hat %.3f)", rhat);
    plot_panel(figure, zic_fit_parameter_name(fit, j), label,
               zic_choice_name(ZIC_CHOICE_PART, zic_fit_parameter_part(fit, j)));
    for (int64_t chain = 0; chain < chains; chain++) {
        for (int64_t i = 0; i < points; i++) {
            x[i] = (double)(i * step + 1);
            y[i] = values[chain * draws + i * step];
        }
        snprintf(style, sizeof style, "lines lt %d lw 0.5", (int)(chain % 8) + 1);
        plot_series(figure, NULL, style, points, PLOT_COLUMNS(x, y));
    }
    free(values);
}

/* Of many parameters, those with the largest R-hat. */
static void draw_traces(const zic_fit *fit, const char *path)
{
    int64_t count = zic_fit_parameter_count(fit), shown[MOST_TRACES];
    double *rhat = cli_allocate(count, sizeof *rhat);
    CHECK(zic_fit_values(fit, ZIC_VALUES_RHAT, rhat, count, &error));
    int panels = 0;
    for (int64_t j = 0; j < count && panels < MOST_TRACES; j++) {
        int64_t worse = 0;
        for (int64_t k = 0; k < count; k++)
            worse += rhat[k] > rhat[j];
        if (worse < MOST_TRACES && zic_fit_parameter_flag(fit, j) != ZIC_FLAG_ALIASED)
            shown[panels++] = j;
    }
    int columns = panels > 8 ? 3 : panels > 1 ? 2 : 1;
    plot *figure = plot_new((panels + columns - 1) / columns, columns, 460, 230);
    for (int k = 0; k < panels; k++)
        draw_trace(figure, fit, shown[k], rhat[shown[k]]);
    free(rhat);
    const char *failure = plot_finish(figure, path);
    if (failure)
        cli_fail("%s", failure);
}

static bool has_method(const char *name)
{
    return cli_has("method") && strcasecmp(cli_text("method"), name) == 0;
}

static void check_method(void)
{
    static const char *const needing_draws[] = {"draws-csv", "chains-csv", "effect-draws", "trace"};
    for (size_t k = 0; k < sizeof needing_draws / sizeof *needing_draws; k++)
        if (cli_has(needing_draws[k]) && !has_method("nuts"))
            cli_fail("--%s needs --method nuts", needing_draws[k]);
    if (cli_has("pointwise") && !has_method("nuts") && !has_method("inla"))
        cli_fail("--pointwise needs --method nuts or inla");
}

static void write_files(const zic_report *report)
{
    const zic_fit *fit = zic_report_fit(report, 0);
    if (cli_has("draws-csv"))
        cli_save_fit_table(fit, "draws", cli_text("draws-csv"));
    if (cli_has("chains-csv"))
        write_chains(fit, cli_text("chains-csv"));
    if (cli_has("effect-draws"))
        cli_save_fit_table(fit, "effect_draws", cli_text("effect-draws"));
    if (cli_has("pointwise") && cli_find_table(report, "pointwise") == NULL)
        cli_fail("the fit has no pointwise criteria");
    if (cli_has("pointwise"))
        cli_save_table(cli_find_table(report, "pointwise"), cli_text("pointwise"));
    if (cli_has("trace"))
        draw_traces(fit, cli_text("trace"));
}

const cli_group draws_group = {
    "Draws",
    (const cli_option[]){
        {"draws-csv", "FILE.csv", "write all the draws, as R's posterior package reads them",
         CLI_FILE},
        {"chains-csv", "PREFIX", "write PREFIX-1.csv and so on, as ArviZ reads CmdStan's chains",
         CLI_FILE_FOR_EACH_CHAIN},
        {"effect-draws", "FILE.csv", "write the latent effects of up to 1000 of the draws",
         CLI_FILE},
        {"pointwise", "FILE.csv", "write each row's DIC, WAIC and LOOIC terms and its Pareto k",
         CLI_FILE},
        {"trace", "FILE.svg", "plot the chains of up to 24 parameters", CLI_FIGURE},
        {NULL}},
    check_method, write_files};
