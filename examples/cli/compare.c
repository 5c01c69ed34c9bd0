/* The figure of zicount compare. */
#include "../plot/plot.h"
#include "cli.h"

enum {
    MOST_PLOTTED_COUNTS = 60
};

static void find_frequencies(const zic_report *report, int m, int64_t cells, double *observed,
                             double *expected)
{
    zic_prediction *prediction = NULL;
    CHECK(zic_prediction_new(zic_report_fit(report, m), zic_report_design(report, m), NULL,
                             &prediction, &error));
    CHECK(zic_prediction_frequencies(prediction, observed, expected, cells, &error));
    zic_prediction_free(prediction);
}

static void draw(const zic_report *report)
{
    const zic_result *models = cli_find_table(report, "models");
    int count = (int)zic_result_row_count(models);
    double observed[MOST_PLOTTED_COUNTS], *expected = cli_allocate(count, sizeof observed);
    const char **names = cli_allocate(count, sizeof *names);
    find_frequencies(report, 0, MOST_PLOTTED_COUNTS, observed, expected);
    int64_t cells = plot_count_range(observed, MOST_PLOTTED_COUNTS);
    for (int m = 0; m < count; m++) {
        names[m] = zic_result_text(models, zic_result_find(models, "name"), m);
        find_frequencies(report, m, cells, observed, expected + m * cells);
    }
    plot *figure = plot_new(1, 1, 900, 560);
    plot_frequencies(figure, "Observed and expected frequencies", cells, observed, count, names,
                     expected);
    const char *failure = plot_finish(figure, cli_text("plot"));
    if (failure)
        cli_fail("cannot draw %s: %s", cli_text("plot"), failure);
    free((void *)names);
    free(expected);
}

const cli_command compare_command = {
    "compare", "DATA.csv FORMULA", CLI_INPUT,
    (const cli_option[]){{"plot", "FILE.svg",
                          "draw the observed frequencies, and those each model expects",
                          CLI_FIGURE},
                         {NULL}},
    .draw = draw};
