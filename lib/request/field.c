/* The operation field. */
#include "request/applied.h"
#include "request/choropleth.h"
#include "result/fitted_latent.h"
#include "terms/areas/areas.h"

/* The areas of the design's rows, by the chosen field or else by the first over areas. */
static const zi_levels *find_areas(zi_model_pair model, int64_t chosen)
{
    const zi_terms *terms = &model.fit->latent->terms;
    const zi_levels *found = NULL;
    for (int64_t t = 0; t < terms->count; t++) {
        const zi_levels *areas = zi_statement_areas(&model.design->latent[terms->statement[t]]);
        chosen -= terms->terms[t].kind->field != NULL;
        found = areas && (found == NULL || chosen == 0) ? areas : found;
    }
    return found;
}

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
    ZI_REQUIRE(zi_has(run, "outlines") || !zi_has(run, "area-id"),
               "the option `area-id` needs the option `outlines`");
    ZI_CHECK(zi_start_rows(run, "field", &rows, error));
    ZI_CHECK(zi_add_row_values(rows, "field", "", &mean, error));
    ZI_CHECK(zi_add_row_values(rows, "field", "_sd", &sd, error));
    ZI_CHECK(zi_add_row_values(rows, "mean", "", &count, error));
    ZI_CHECK(zic_fit_field_values(model.fit, chosen - 1, model.design, mean, sd, rows.table->rows,
                                  error));
    ZI_CHECK(zic_prediction_values(run->prediction, ZIC_QUANTITY_MEAN, 0, count, NULL, NULL, NULL,
                                   rows.table->rows, error));
    if (!zi_has(run, "outlines"))
        return ZIC_OK;
    const zi_levels *areas = find_areas(model, chosen);
    ZI_REQUIRE(areas, "the option `outlines` needs a car, icar or bym2 term");
    return zi_report_choropleth(run, areas, rows.table, rows.kept, error);
}

const zi_operation zi_field_operation = {
    "field", "Give a field and the predicted count in each row", ZI_TAKES_DATA | ZI_TAKES_RUNNING,
    (const zi_option[]){
        {"field", "N",
         "which time, area or point term, in the summary's order (default: the first)",
         ZI_OPTION_WHOLE, 1},
        ZI_OUTLINES_OPTIONS,
        ZI_KEEP_OPTIONS,
        {NULL}},
    field};
