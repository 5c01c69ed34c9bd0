/* zicount predict and zicount residuals */
#include "saved.h"

#include <string.h>

static void add_quantity(cli_columns *columns, const zic_prediction *prediction,
                         const cli_quantity *asked)
{
    static const char *const suffixes[] = {"", "_se", "_lower", "_upper"};
    for (int64_t k = 0; k < columns->count; k++)
        if (strcmp(columns->names[k], asked->name) == 0)
            return;
    double *numbers[ZIC_ESTIMATE_UPPER + 1] = {NULL};
    int last = cli_has("intervals") || asked->quantity == ZIC_QUANTITY_MEAN ? ZIC_ESTIMATE_UPPER
                                                                            : ZIC_ESTIMATE_VALUE;
    for (int k = 0; k <= last; k++)
        numbers[k] = cli_add_column(columns, asked->name, suffixes[k]);
    CHECK(zic_prediction_values(prediction, asked->quantity, asked->at, numbers[0], numbers[1],
                                numbers[2], numbers[3], zic_table_row_count(columns->table),
                                &error));
}

static int predict(const char *const *operands)
{
    int64_t count = 0;
    cli_quantity *added = cli_quantities("add", &count);
    cli_applied model = cli_apply_model(operands);
    cli_columns columns = {model.table};
    add_quantity(&columns, model.prediction, &(cli_quantity){ZIC_QUANTITY_MEAN, 0, "mean"});
    add_quantity(&columns, model.prediction, &(cli_quantity){ZIC_QUANTITY_P_ZERO, 0, "p_zero"});
    for (int64_t k = 0; k < count; k++)
        add_quantity(&columns, model.prediction, &added[k]);
    cli_print_columns(&columns);
    free(added);
    return cli_finish_applied(&model);
}

const cli_command predict_command = {
    "predict",
    "MODEL.json DATA.csv",
    "Predict each row, as CSV",
    CLI_INPUT | CLI_RUNNING,
    (const cli_option[]){
        {"add", "QUANTITIES",
         "more columns than mean and p_zero, separated by commas: " CLI_QUANTITY_NAMES},
        {"intervals", NULL, "give every quantity an error and an interval, as the mean has"},
        {"level", "P", "the level of intervals (default: 0.95)"},
        {"groups", "WHICH", CLI_GROUPS_HELP " (default: known)"},
        CLI_KEEP_OPTIONS,
        {NULL}},
    predict};

static int residuals(const char *const *operands)
{
    static const char *const names[] = {[ZIC_RESIDUAL_RESPONSE] = "response",
                                        [ZIC_RESIDUAL_PEARSON] = "pearson",
                                        [ZIC_RESIDUAL_QUANTILE] = "quantile"};
    cli_applied model = cli_apply_model(operands);
    cli_columns columns = {model.table};
    int64_t rows = zic_table_row_count(model.table);
    CHECK(zic_prediction_values(model.prediction, ZIC_QUANTITY_MEAN, 0,
                                cli_add_column(&columns, "mean", ""), NULL, NULL, NULL, rows,
                                &error));
    for (int32_t kind = 0; kind <= ZIC_RESIDUAL_QUANTILE; kind++)
        CHECK(zic_prediction_residuals(model.prediction, kind,
                                       cli_add_column(&columns, names[kind], "_residual"), rows,
                                       &error));
    CHECK(zic_prediction_pointwise_loglik(model.prediction, cli_add_column(&columns, "loglik", ""),
                                          rows, &error));
    cli_print_columns(&columns);
    return cli_finish_applied(&model);
}

const cli_command residuals_command = {
    "residuals",
    "MODEL.json DATA.csv",
    "Give each row's residuals and log-likelihood, as CSV",
    CLI_INPUT | CLI_RUNNING,
    (const cli_option[]){{"groups", "WHICH",
                          CLI_GROUPS_HELP
                          " (default: known; for quantile residuals new, except for a posterior)"},
                         CLI_KEEP_OPTIONS,
                         {NULL}},
    residuals};
