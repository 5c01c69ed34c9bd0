/* The operations predict and residuals. */
#include "request/applied.h"

static zic_status add_quantity(zic_report *run, zi_row_table rows, zi_named_quantity asked,
                               zic_error **error)
{
    static const char *const suffixes[] = {"", "_se", "_lower", "_upper"};
    if (zic_result_find(rows.table, asked.name) >= rows.kept)
        return ZIC_OK;
    double *numbers[ZI_LENGTH(suffixes)] = {NULL};
    bool with_interval = zi_has(run, "intervals") || asked.quantity == ZIC_QUANTITY_MEAN;
    for (int k = 0; k < (with_interval ? ZI_LENGTH(suffixes) : 1); k++)
        ZI_CHECK(zi_add_row_values(rows, asked.name, suffixes[k], &numbers[k], error));
    return zic_prediction_values(run->prediction, asked.quantity, asked.at, numbers[0], numbers[1],
                                 numbers[2], numbers[3], rows.table->rows, error);
}

static void release_result(void *result)
{
    zic_result_free(result);
}

static zic_status add_problems(zic_report *run, zi_row_table rows, zic_error **error)
{
    zic_result *problems = NULL, *table = rows.table;
    ZI_CHECK(zic_prediction_problems(run->prediction, ZIC_QUANTITY_MEAN, &problems, error));
    zi_pool_defer(&table->pool, release_result, problems);
    ZI_CHECK(ZI_POOL_STATUS(&table->pool, error));
    const zi_result_column *found = problems->columns;
    zi_result_column *column = NULL;
    ZI_CHECK(zi_add_row_column(rows, found->name, ZIC_CELL_TEXT, &column, error));
    int64_t count = 0;
    for (int64_t i = 0; i < table->rows; i++)
        count += (column->strings[i] = found->strings[i]) != NULL;
    if (count > 0)
        zi_result_add_note(table, "%lld of %lld rows %s no prediction; the column `%s` says why.",
                           (long long)count, (long long)table->rows, count == 1 ? "has" : "have",
                           found->name);
    return ZIC_OK;
}

static zic_status predict(zic_report *run, zic_error **error)
{
    static const zi_named_quantity usual[] = {{ZIC_QUANTITY_MEAN, 0, "mean"},
                                              {ZIC_QUANTITY_P_ZERO, 0, "p_zero"}};
    zi_named_quantity *added = NULL;
    int64_t count = 0;
    zi_row_table rows;
    ZI_CHECK(zi_given_quantities(run, "add", &added, &count, error));
    ZI_CHECK(zi_apply_model(run, error));
    ZI_CHECK(zi_start_rows(run, "predictions", &rows, error));
    bool only_mean = zi_fit_family(run->models[0].fit)->quasi;
    for (int64_t k = 0; k < (only_mean ? 1 : ZI_LENGTH(usual)); k++)
        ZI_CHECK(add_quantity(run, rows, usual[k], error));
    for (int64_t k = 0; k < count; k++)
        ZI_CHECK(add_quantity(run, rows, added[k], error));
    if (zi_has(run, "mark-bad-rows"))
        ZI_CHECK(add_problems(run, rows, error));
    return zi_report_terms(run, ZIC_USE_ROWS, rows.table, NULL, error);
}

const zi_operation zi_predict_operation = {
    "predict", "Predict each row", ZI_TAKES_DATA | ZI_TAKES_RUNNING,
    (const zi_option[]){
        {"add", "QUANTITIES",
         "more columns than mean and p_zero, separated by commas: " ZI_QUANTITY_NAMES},
        {"intervals", NULL, "give every quantity an error and an interval, as the mean has"},
        {"mark-bad-rows", NULL,
         "go on past a row that cannot be predicted, and say why in the column `problem`"},
        ZI_LEVEL_OPTION,
        ZI_GROUPS_OPTIONS(ZI_GROUPS_HELP " (default: known)"),
        ZI_KEEP_OPTIONS,
        {NULL}},
    predict};

static zic_status residuals(zic_report *run, zic_error **error)
{
    zi_row_table rows;
    double *values = NULL;
    ZI_CHECK(zi_apply_model(run, error));
    ZI_CHECK(zi_start_rows(run, "residuals", &rows, error));
    int64_t length = rows.table->rows;
    ZI_CHECK(zi_add_row_values(rows, "mean", "", &values, error));
    ZI_CHECK(zic_prediction_values(run->prediction, ZIC_QUANTITY_MEAN, 0, values, NULL, NULL, NULL,
                                   length, error));
    bool has_law = zi_fit_require_likelihood(zic_report_fit(run, 0), "", NULL) == ZIC_OK;
    for (int32_t kind = 0; zic_constant_name("residual", kind); kind++) {
        if (!has_law && kind != ZIC_RESIDUAL_RESPONSE)
            continue;
        ZI_CHECK(zi_add_row_values(rows, zic_constant_name("residual", kind), "_residual", &values,
                                   error));
        ZI_CHECK(zic_prediction_residuals(run->prediction, kind, values, length, error));
    }
    ZI_CHECK(zi_report_terms(run, ZIC_USE_ROWS, rows.table, NULL, error));
    if (!has_law)
        return ZIC_OK;
    ZI_CHECK(zi_add_row_values(rows, "loglik", "", &values, error));
    return zic_prediction_pointwise_loglik(run->prediction, values, length, error);
}

const zi_operation zi_residuals_operation = {
    "residuals", "Give each row's residuals and log-likelihood", ZI_TAKES_DATA | ZI_TAKES_RUNNING,
    (const zi_option[]){
        ZI_GROUPS_OPTIONS(ZI_GROUPS_HELP " (default: known)"), ZI_KEEP_OPTIONS, {NULL}},
    residuals};
