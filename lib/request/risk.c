/* The operation risk. */
#include "request/applied.h"
#include "request/choropleth.h"
#include "tabular/result.h"

static zic_status add_map(zic_report *run, zic_result *risks, zic_error **error)
{
    ZI_REQUIRE(risks->column_count > 1 && risks->columns[1].type != ZIC_CELL_TEXT,
               "a map has one risk for each area, so the option `by` must name one column");
    int32_t *codes = ZI_NEW(&run->pool, int32_t, risks->rows);
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    for (int32_t k = 0; k < risks->rows; k++)
        codes[k] = k;
    zi_levels areas = {risks->columns[0].name, risks->rows, risks->columns[0].strings,
                       .codes = codes};
    return zi_report_choropleth(run, &areas, risks, 1, error);
}

static zic_status risk(zic_report *run, zic_error **error)
{
    zic_result *risks = NULL;
    double rate = zi_given_number(run, "rate", 0), threshold = zi_given_number(run, "threshold", 1);
    ZI_REQUIRE(rate > 0 || !zi_has(run, "rate"), "the option `rate` takes a number above 0");
    ZI_REQUIRE(threshold > 0, "the option `threshold` takes a relative risk above 0");
    ZI_REQUIRE(zi_has(run, "outlines") || !zi_has(run, "area-id"),
               "the option `area-id` needs the option `outlines`");
    ZI_CHECK(zi_apply_model(run, error));
    ZI_CHECK(zic_prediction_risks(run->prediction, zi_given_text(run, "by"), rate, threshold,
                                  &risks, error));
    zi_report_keep_table(run, "risks", risks);
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    return zi_has(run, "outlines") ? add_map(run, risks, error) : ZIC_OK;
}

const zi_operation zi_risk_operation = {
    "risk", "Give each area's relative risk, and the probability that it is raised",
    ZI_TAKES_DATA | ZI_TAKES_RUNNING,
    (const zi_option[]){
        {"by", "COLUMNS",
         "a risk for each level of these columns, separated by commas (default: the model's "
         "areas)"},
        {"rate", "RATE",
         "the count for a unit of exposure at a risk of 1; 1 suits an offset of expected counts "
         "(default: the fitted rate of all the rows)",
         ZI_OPTION_NUMBER},
        {"threshold", "RISK", "the risk whose exceedance is given (default: 1)", ZI_OPTION_NUMBER},
        ZI_LEVEL_OPTION,
        ZI_OUTLINES_OPTIONS,
        ZI_GROUPS_OPTIONS(ZI_GROUPS_HELP " (default: known)"),
        {NULL}},
    risk};
