/* The operation total. */
#include "request/applied.h"

static zic_status total(zic_report *run, zic_error **error)
{
    zi_named_quantity asked;
    zic_result *table = NULL;
    ZI_CHECK(zi_given_quantity(run, &asked, error));
    ZI_CHECK(zi_apply_model(run, error));
    ZI_CHECK(zic_prediction_total(run->prediction, asked.quantity, asked.at,
                                  zi_given_text(run, "by"), zi_given_text(run, "area"), &table,
                                  error));
    zi_report_keep_table(run, "totals", table);
    return ZIC_OK;
}

const zi_operation zi_total_operation = {
    "total", "Sum the rows' predictions, with an interval", ZI_TAKES_DATA | ZI_TAKES_RUNNING,
    (const zi_option[]){
        {"by", "COLUMNS", "a total for each level of these columns, separated by commas"},
        {"area", "COLUMN", "multiplies each row's prediction (default: 1)"},
        ZI_QUANTITY_OPTION("what is summed"),
        ZI_LEVEL_OPTION,
        ZI_GROUPS_OPTIONS(ZI_GROUPS_HELP " (default: known)"),
        {NULL}},
    total};
