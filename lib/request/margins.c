/* The operation margins. */
#include "request/applied.h"

static void add_effect(zic_result *table, const char *variable, const char *contrast,
                       const double numbers[ZIC_ESTIMATE_LENGTH])
{
    static const char *const names[ZIC_ESTIMATE_LENGTH] = {"estimate", "se", "lower", "upper", "p"};
    zi_result_add_row(table);
    zi_result_set_text(table, "variable", variable);
    zi_result_set_text(table, "contrast", contrast);
    for (int k = 0; k < ZIC_ESTIMATE_LENGTH; k++)
        zi_result_set_number(table, names[k], numbers[k]);
}

static zic_status add_effects(zic_report *run, zi_named_quantity asked, zic_result *table,
                              zic_error **error)
{
    zic_margins *margins = NULL;
    double numbers[ZIC_ESTIMATE_LENGTH];
    ZI_CHECK(zic_prediction_average(run->prediction, asked.quantity, asked.at, numbers,
                                    ZIC_ESTIMATE_LENGTH, error));
    add_effect(table, "(all rows)", "average", numbers);
    ZI_CHECK(zic_margins_new(run->prediction, zi_given_text(run, "variable"), asked.quantity,
                             asked.at, &margins, error));
    for (int64_t m = 0; m < zic_margins_count(margins); m++) {
        for (int32_t k = 0; k < ZIC_ESTIMATE_LENGTH; k++)
            numbers[k] = zic_margins_value(margins, m, k);
        add_effect(table, zic_margins_variable(margins, m), zic_margins_contrast(margins, m),
                   numbers);
    }
    zic_margins_free(margins);
    return ZIC_OK;
}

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
        add_effect(table, "(all rows)", words[contrast], numbers);
    }
    return ZIC_OK;
}

zic_status zi_report_margins(zic_report *run, zic_error **error)
{
    zi_named_quantity asked;
    bool against = zi_has(run, "against");
    ZI_CHECK(zi_given_quantity(run, &asked, error));
    const char *title = zi_pool_format(
        &run->pool, against ? "Contrasts of the average %s" : "Average marginal effects on %s",
        asked.name);
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    zic_result *table = zi_result_new(title, 0);
    zic_status status = (against ? add_contrasts : add_effects)(run, asked, table, error);
    zi_result_present(table, "variable", "", 0);
    zi_result_present(table, "contrast", "", 0);
    zi_result_present_estimates(table, zi_given_level(run));
    zi_json_set(&run->json, "quantity", json_string(asked.name));
    zi_report_add_table(run, "margins", table);
    return status;
}

static zic_status margins(zic_report *run, zic_error **error)
{
    ZI_REQUIRE(!zi_has(run, "against") || !zi_has(run, "variable"),
               "give the option `variable` or the option `against`, not both");
    ZI_CHECK(zi_apply_model(run, error));
    return zi_report_margins(run, error);
}

const zi_operation zi_margins_operation = {
    "margins", "Give average marginal effects and contrasts", ZI_TAKES_DATA | ZI_TAKES_RUNNING,
    (const zi_option[]){
        {"variable", "COLUMN", "one variable (default: all that the fixed terms use)"},
        {"quantity", "NAME", "what is averaged, as predict names it (default: mean)"},
        {"against", "BASELINE.csv", "compare the average over the data with that over these rows",
         ZI_OPTION_TABLE},
        ZI_LEVEL_OPTION,
        ZI_GROUPS_OPTION("latent effects: population averages over them (default), and typical "
                         "sets them to 0"),
        {NULL}},
    margins};
