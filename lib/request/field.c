/* The operation field. */
#include "request/applied.h"

static zic_status field(zic_report *run, zic_error **error)
{
    zi_row_table rows;
    double *mean = NULL, *sd = NULL, *count = NULL;
    ZI_CHECK(zi_apply_model(run, error));
    zi_model_pair model = run->models[0];
    int64_t chosen = zi_given_whole(run, "field", 1), fields = zic_fit_field_count(model.fit);
    ZI_REQUIRE(fields > 0, "the model has no time, area or point term");
    ZI_REQUIRE(chosen <= fields, "the option `field` takes a whole number from 1 to %lld, not %lld",
               (long long)fields, (long long)chosen);
    ZI_CHECK(zi_start_rows(run, "field", &rows, error));
    ZI_CHECK(zi_add_row_values(rows, "field", "", &mean, error));
    ZI_CHECK(zi_add_row_values(rows, "field", "_sd", &sd, error));
    ZI_CHECK(zi_add_row_values(rows, "mean", "", &count, error));
    ZI_CHECK(zic_fit_field_values(model.fit, chosen - 1, model.design, mean, sd, rows.table->rows,
                                  error));
    return zic_prediction_values(run->prediction, ZIC_QUANTITY_MEAN, 0, count, NULL, NULL, NULL,
                                 rows.table->rows, error);
}

const zi_operation zi_field_operation = {
    "field", "Give a field and the predicted count in each row", ZI_TAKES_DATA | ZI_TAKES_RUNNING,
    (const zi_option[]){{"field", "N",
                         "which time, area or point term, in the summary's order (default: the "
                         "first)",
                         ZI_OPTION_WHOLE, 1},
                        ZI_KEEP_OPTIONS,
                        {NULL}},
    field};
