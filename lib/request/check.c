/* The operation check. */
#include "request/applied.h"

#include <math.h>

/* Cochran's rule for the least expected frequency of a cell. */
#define USUAL_LEAST_EXPECTED 5

/* With these, 2.5% of the replicates and one more is a whole number, or nearly. Many rows make each
 * replicate costly. */
enum {
    USUAL_REPLICATES = 399,
    FEWER_REPLICATES = 99,
    MANY_ROWS = 100000
};

static zic_status fill_cells(const zic_goodness *test, bool amounts, zic_result *cells,
                             zic_error **error)
{
    double *from = zi_result_numbers(cells, "from"), *to = zi_result_numbers(cells, "to");
    double *observed = zi_result_numbers(cells, "observed");
    double *expected = zi_result_numbers(cells, "expected");
    if (expected == NULL)
        return ZI_OUT_OF_MEMORY(error);
    ZI_CHECK(zic_goodness_cells(test, from, observed, expected, cells->rows, error));
    bool whole = true;
    for (int64_t c = 0; c < cells->rows; c++) {
        /* The positive amounts start at the least double, which reads as 0. */
        if (c + 1 < cells->rows && !isnormal(from[c + 1]))
            from[c + 1] = 0;
        to[c] = c + 1 < cells->rows ? from[c + 1] - !amounts : INFINITY;
        whole &= observed[c] == rint(observed[c]);
    }
    zi_result_present(cells, "from", "From", amounts ? ZI_STYLE_USUAL : 0);
    zi_result_present(cells, "to", "To", amounts ? ZI_STYLE_USUAL : 0);
    zi_result_present(cells, "observed", "Observed", whole ? 0 : 1);
    zi_result_present(cells, "expected", "Expected", 1);
    return ZIC_OK;
}

static zic_status report_goodness(zic_report *run, zic_error **error)
{
    zic_goodness *test = NULL;
    ZI_CHECK(zic_goodness_new(run->prediction,
                              zi_given_number(run, "least-expected", USUAL_LEAST_EXPECTED), &test,
                              error));
    zic_result *cells = zi_result_new("Goodness of fit", zic_goodness_cell_count(test));
    zic_result *numbers = zi_result_new("Goodness of fit", 1);
    zic_status status =
        fill_cells(test, zi_family_is_continuous(zi_fit_family(run->models[0].fit)), cells, error);
    for (int32_t k = 0; zic_constant_name("goodness", k); k++)
        zi_result_set_number(numbers, zic_constant_name("goodness", k),
                             zic_goodness_statistic(test, k));
    double statistic = zic_goodness_statistic(test, ZIC_GOODNESS_STATISTIC);
    double p = zic_goodness_statistic(test, ZIC_GOODNESS_CELLS_P);
    if (isnan(p))
        zi_result_add_note(cells, "Chi-square %.2f; these cells leave nothing to test", statistic);
    else
        zi_result_add_note(cells,
                           "Chi-square %.2f on %.2f degrees of freedom (scale %.2f), p = %.2g",
                           statistic, zic_goodness_statistic(test, ZIC_GOODNESS_DF),
                           zic_goodness_statistic(test, ZIC_GOODNESS_SCALE), p);
    if (!isnan(zic_goodness_statistic(test, ZIC_GOODNESS_DISPERSION_P)))
        zi_result_add_note(cells, "Together with the residuals' dispersion, p = %.2g",
                           zic_goodness_statistic(test, ZIC_GOODNESS_P));
    zic_goodness_free(test);
    json_t *json = zi_result_row_json(numbers, 0, 0);
    zi_json_set(&json, "cells", zi_result_json(cells));
    zi_json_set(&run->json, "goodness", json);
    zi_report_print_table(run, cells);
    zi_report_keep_table(run, "cells", cells);
    zi_report_keep_table(run, "goodness", numbers);
    return status;
}

static zic_status report_features(zic_report *run, zic_error **error)
{
    static const char *const names[] = {"observed", "lower", "upper", "p"};
    bool many = zic_design_row_count(run->models[0].design) > MANY_ROWS;
    int64_t replicates =
        zi_given_whole(run, "replicates", many ? FEWER_REPLICATES : USUAL_REPLICATES);
    double values[ZI_LENGTH(names)][ZIC_FEATURE_LENGTH];
    ZI_CHECK(zic_prediction_check(run->prediction, replicates, values[0], values[1], values[2],
                                  values[3], ZIC_FEATURE_LENGTH, error));
    const char *title =
        zi_pool_format(&run->pool, "Against %lld simulated responses", (long long)replicates);
    zic_result *table = title ? zi_result_new(title, 0) : NULL;
    for (int32_t feature = 0; feature < ZIC_FEATURE_LENGTH; feature++) {
        zi_result_add_row(table);
        zi_result_set_text(table, "feature", zic_constant_name("feature", feature));
        for (int k = 0; k < ZI_LENGTH(names); k++)
            zi_result_set_number(table, names[k], values[k][feature]);
    }
    zi_result_present(table, "feature", "", 0);
    zi_result_present(table, "observed", "Observed", ZI_STYLE_USUAL);
    zi_result_present_estimates(table, zi_given_level(run));
    zic_status status = zi_report_terms(run, ZIC_USE_CHECKS, table, "check_treatment", error);
    json_t *json = zi_result_keyed_json(table);
    zi_json_set(&json, "replicates", json_integer(replicates));
    zi_json_set(&run->json, "predictive_check", json);
    zi_report_print_table(run, table);
    zi_report_keep_table(run, "predictive_check", table);
    return status;
}

static zic_status report_diagnostics(zic_report *run, zic_error **error)
{
    zic_result *table = NULL;
    ZI_CHECK(zic_prediction_diagnostics(run->prediction, zi_given_text(run, "along"),
                                        zi_given_text(run, "time"), zi_given_text(run, "space"),
                                        &table, error));
    zi_report_add_table(run, "diagnostics", table);
    return ZIC_OK;
}

zic_status zi_report_checks(zic_report *run, zic_error **error)
{
    ZI_CHECK(report_goodness(run, error));
    ZI_CHECK(report_diagnostics(run, error));
    return report_features(run, error);
}

static zic_status keep_plot_data(zic_report *run, zic_error **error)
{
    zic_result *table = NULL, *quartiles = NULL;
    ZI_CHECK(zic_prediction_rootogram(run->prediction, &table, error));
    zi_report_keep_table(run, "rootogram", table);
    ZI_CHECK(zic_prediction_quantile_plot(run->prediction, &table, error));
    zi_report_keep_table(run, "quantiles", table);
    ZI_CHECK(zic_prediction_residual_plot(run->prediction, NULL, &table, &quartiles, error));
    zi_report_keep_table(run, "residual_points", table);
    zi_report_keep_table(run, "residual_quartiles", quartiles);
    return ZIC_OK;
}

static zic_status check(zic_report *run, zic_error **error)
{
    ZI_CHECK(zi_apply_model(run, error));
    ZI_CHECK(zi_report_checks(run, error));
    return zi_has(run, "plot-data") ? keep_plot_data(run, error) : ZIC_OK;
}

const zi_operation zi_check_operation = {
    "check", "Test a saved model's fit to the counts", ZI_TAKES_DATA | ZI_TAKES_RUNNING,
    (const zi_option[]){
        {"least-expected", "N", "pool counts until each cell expects N rows (default: 5)",
         ZI_OPTION_NUMBER},
        {"replicates", "N",
         "simulated responses in the predictive check (default: 399, or 99 above 100,000 rows)",
         ZI_OPTION_WHOLE, 2},
        {"along", "COLUMNS", "test the residuals along these columns too, separated by commas"},
        {"time", "COLUMN", "test their autocorrelation between successive times"},
        {"space", "X,Y", "test their autocorrelation between neighbouring places"},
        {"plot-data", NULL,
         "add the tables rootogram, quantiles, residual_points and residual_quartiles"},
        ZI_LEVEL_OPTION,
        ZI_GROUPS_OPTIONS(ZI_GROUPS_HELP " (default: known)"),
        {NULL}},
    check};
