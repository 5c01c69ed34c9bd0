/* The operation margins. */
#include "predict/average.h"
#include "request/applied.h"

static zic_status add_contrasts(zic_report *run, zi_named_quantity asked, zic_result *table,
                                zic_error **error)
{
    static const char *const words[] = {
        [ZIC_CONTRAST_DIFFERENCE] = "data - baseline", [ZIC_CONTRAST_RATIO] = "data / baseline"};
    const zic_table *rows = NULL;
    zic_design *baseline = NULL;
    ZI_CHECK(zi_given_table(run, "against", &rows, error));
    ZI_CHECK(zic_design_from_fit(rows, run->models[0].fit, &baseline, error));
    ZI_KEEP(run, design, baseline);
    int32_t count = asked.quantity < ZIC_QUANTITY_COUNT_PREDICTOR ? 2 : 1;
    for (int32_t contrast = 0; contrast < count; contrast++) {
        double numbers[ZIC_ESTIMATE_LENGTH];
        ZI_CHECK(zic_prediction_contrast(run->prediction, baseline, asked.quantity, asked.at,
                                         contrast, numbers, ZIC_ESTIMATE_LENGTH, error));
        zi_result_add_row(table);
        zi_result_set_text(table, "variable", "(all rows)");
        zi_result_set_text(table, "contrast", words[contrast]);
        zi_result_set_estimate(table, numbers);
        zi_result_set_number(table, "p", numbers[ZIC_ESTIMATE_P]);
    }
    return zi_report_terms(run, ZIC_USE_AVERAGES, table, NULL, error);
}

zic_status zi_report_margins(zic_report *run, zic_error **error)
{
    zi_named_quantity asked;
    bool against = zi_has(run, "against");
    ZI_CHECK(zi_given_quantity(run, &asked, error));
    zic_result *table = against ? zi_result_new("", 0) : NULL;
    zic_status status =
        against ? add_contrasts(run, asked, table, error)
                : zic_prediction_margins(run->prediction, zi_given_text(run, "variable"),
                                         asked.quantity, asked.at, zi_given_text(run, "by"), &table,
                                         error);
    if (table)
        table->title = zi_pool_format(
            &table->pool,
            against ? "Contrasts of the average %s" : "Average marginal effects on %s", asked.name);
    if (status != ZIC_OK || table == NULL || table->title == NULL) {
        zic_result_free(table);
        return status != ZIC_OK ? status : ZI_OUT_OF_MEMORY(error);
    }
    zi_result_present(table, "variable", "", 0);
    zi_result_present(table, "contrast", "", 0);
    zi_result_present_estimates(table, zi_given_level(run));
    zi_json_set(&run->json, "quantity", json_string(asked.name));
    zi_report_add_table(run, "margins", table);
    return zi_report_terms(run, ZIC_USE_AVERAGES, NULL, "margins_treatment", error);
}

static zic_status margins(zic_report *run, zic_error **error)
{
    ZI_REQUIRE(!zi_has(run, "against") || !(zi_has(run, "variable") || zi_has(run, "by")),
               "give the option `%s` or the option `against`, not both",
               zi_has(run, "variable") ? "variable" : "by");
    ZI_CHECK(zi_apply_model(run, error));
    return zi_report_margins(run, error);
}

const zi_operation zi_margins_operation = {
    "margins", "Give average marginal effects and contrasts", ZI_TAKES_DATA | ZI_TAKES_RUNNING,
    (const zi_option[]){
        {"variable", "COLUMN", "one variable (default: all in fixed terms, smooths and trends)"},
        {"by", "COLUMNS", "average within each level of these columns, separated by commas"},
        ZI_QUANTITY_OPTION("what is averaged"),
        {"against", "BASELINE.csv", "compare the average over the data with that over these rows",
         ZI_OPTION_TABLE},
        ZI_LEVEL_OPTION,
        ZI_GROUPS_OPTIONS(ZI_GROUPS_HELP " (default: population)"),
        {NULL}},
    margins};
