/* zicount check */
#include "saved.h"

#include <math.h>

typedef struct {
    int64_t count;
    double *least, *observed, *expected, statistics[ZIC_GOODNESS_P + 1];
} goodness;

typedef struct {
    int64_t replicates;
    double observed[ZIC_FEATURE_LENGTH], lower[ZIC_FEATURE_LENGTH], upper[ZIC_FEATURE_LENGTH],
        p[ZIC_FEATURE_LENGTH];
} features;

static goodness test_goodness(const zic_prediction *prediction)
{
    zic_goodness *test = NULL;
    CHECK(zic_goodness_new(prediction, cli_number("least-expected", 5), &test, &error));
    goodness result = {zic_goodness_cell_count(test)};
    result.least = cli_allocate(3 * result.count, sizeof *result.least);
    result.observed = result.least + result.count;
    result.expected = result.observed + result.count;
    CHECK(zic_goodness_cells(test, result.least, result.observed, result.expected, result.count,
                             &error));
    for (int32_t k = 0; k <= ZIC_GOODNESS_P; k++)
        result.statistics[k] = zic_goodness_statistic(test, k);
    zic_goodness_free(test);
    return result;
}

static double greatest_count(const goodness *test, int64_t cell)
{
    return cell + 1 < test->count ? test->least[cell + 1] - 1 : INFINITY;
}

static json_t *goodness_json(const goodness *test)
{
    static const char *const keys[] = {"statistic", "df", "scale", "p"};
    json_t *json = json_object(), *cells = json_array();
    for (int k = 0; k <= ZIC_GOODNESS_P; k++)
        json_object_set_new(json, keys[k], cli_json_number(test->statistics[k]));
    for (int64_t c = 0; c < test->count; c++)
        json_array_append_new(cells, json_pack("{s:o, s:o, s:o, s:o}", "from",
                                               cli_json_number(test->least[c]), "to",
                                               cli_json_number(greatest_count(test, c)), "observed",
                                               cli_json_number(test->observed[c]), "expected",
                                               cli_json_number(test->expected[c])));
    json_object_set_new(json, "cells", cells);
    return json;
}

static void print_goodness(const goodness *test)
{
    printf("Goodness of fit\n  %-16s %11s %11s\n", "Count", "Observed", "Expected");
    for (int64_t c = 0; c < test->count; c++) {
        char counts[64];
        double least = test->least[c], most = greatest_count(test, c);
        snprintf(counts, sizeof counts,
                 isinf(most)    ? "%.0f or more"
                 : most > least ? "%.0f to %.0f"
                                : "%.0f",
                 least, most);
        printf("  %-16s %11.*f %11.1f\n", counts, test->observed[c] != rint(test->observed[c]),
               test->observed[c], test->expected[c]);
    }
    const double *statistics = test->statistics;
    printf("  Chi-square %.2f", statistics[ZIC_GOODNESS_STATISTIC]);
    if (isnan(statistics[ZIC_GOODNESS_P]))
        printf("; these cells leave nothing to test\n");
    else
        printf(" on %.2f degrees of freedom (scale %.2f), p = %.2g\n", statistics[ZIC_GOODNESS_DF],
               statistics[ZIC_GOODNESS_SCALE], statistics[ZIC_GOODNESS_P]);
}

static json_t *features_json(const features *check)
{
    static const char *const keys[ZIC_FEATURE_LENGTH] = {"zeros", "mean", "sd", "maximum"};
    json_t *json = json_pack("{s:I}", "replicates", (json_int_t)check->replicates);
    for (int k = 0; k < ZIC_FEATURE_LENGTH; k++)
        json_object_set_new(
            json, keys[k],
            json_pack("{s:o, s:o, s:o, s:o}", "observed", cli_json_number(check->observed[k]),
                      "lower", cli_json_number(check->lower[k]), "upper",
                      cli_json_number(check->upper[k]), "p", cli_json_number(check->p[k])));
    return json;
}

static void print_features(const features *check)
{
    static const char *const names[ZIC_FEATURE_LENGTH] = {"Share of zeros", "Mean",
                                                          "Std. deviation", "Maximum"};
    printf("\nAgainst %lld simulated responses\n  %-16s %11s %11s %11s %11s\n",
           (long long)check->replicates, "", "Observed", "2.5%", "97.5%", "p");
    for (int k = 0; k < ZIC_FEATURE_LENGTH; k++)
        printf("  %-16s %11.4g %11.4g %11.4g %11.2g\n", names[k], check->observed[k],
               check->lower[k], check->upper[k], check->p[k]);
}

void cli_report_checks(const zic_design *design, const zic_prediction *prediction, json_t *json)
{
    int64_t usual = zic_design_row_count(design) > 100000 ? 99 : 399;
    features check = {cli_integer("replicates", usual, 2, INT32_MAX)};
    goodness test = test_goodness(prediction);
    CHECK(zic_prediction_check(prediction, check.replicates, check.observed, check.lower,
                               check.upper, check.p, ZIC_FEATURE_LENGTH, &error));
    cli_clear_progress();
    if (json) {
        json_object_set_new(json, "goodness", goodness_json(&test));
        json_object_set_new(json, "predictive_check", features_json(&check));
    } else {
        print_goodness(&test);
        print_features(&check);
    }
    free(test.least);
}

static int check(const char *const *operands)
{
    cli_applied model = cli_apply_model(operands);
    json_t *json = cli_has("json") ? json_object() : NULL;
    cli_report_checks(model.design, model.prediction, json);
    if (json)
        cli_print_json(json);
    if (cli_has("plot"))
        cli_plot_fit(model.fit, model.prediction, cli_text("plot"));
    return cli_finish_applied(&model);
}

const cli_command check_command = {
    "check",
    "MODEL.json DATA.csv",
    "Test a saved model's fit to the counts",
    CLI_INPUT | CLI_RUNNING,
    (const cli_option[]){
        {"least-expected", "N", "pool counts until each cell expects N rows (default: 5)"},
        {"replicates", "N",
         "simulated responses in the predictive check (default: 399, or 99 above 100,000 rows)"},
        {"groups", "WHICH", CLI_GROUPS_HELP " (default: new, or known for a posterior)"},
        {"plot", "FILE.svg", CLI_PLOT_HELP, CLI_FIGURE},
        {"json", NULL, "print the report as JSON"},
        {NULL}},
    check};
