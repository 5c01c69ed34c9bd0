/* The operation field. */
#include "data/levels.h"
#include "density/test_tails.h"
#include "geometry/outlines.h"
#include "predict/prediction.h"
#include "request/applied.h"
#include "result/fitted_latent.h"
#include "terms/areas/areas.h"

/* A row's relative risk is its mean over the count that its exposure would give at the rate of all
 * the rows. Its logarithm is taken as normal, with the mean's own interval. */
static zic_status add_risks(zic_report *run, zi_row_table rows, const double *count,
                            zic_error **error)
{
    zi_model_pair model = run->models[0];
    double *risk = NULL, *lower = NULL, *upper = NULL, *exceedance = NULL;
    double threshold = zi_given_number(run, "threshold", 1), total = 0, exposure = 0;
    ZI_REQUIRE(threshold > 0, "the option `threshold` takes a relative risk above 0");
    ZI_CHECK(zi_add_row_values(rows, "risk", "", &risk, error));
    ZI_CHECK(zi_add_row_values(rows, "risk", "_lower", &lower, error));
    ZI_CHECK(zi_add_row_values(rows, "risk", "_upper", &upper, error));
    ZI_CHECK(zi_add_row_values(rows, "exceedance", "", &exceedance, error));
    ZI_CHECK(zic_prediction_values(run->prediction, ZIC_QUANTITY_MEAN, 0, NULL, NULL, lower, upper,
                                   rows.table->rows, error));
    const zic_design *design = model.design;
    bool has_trials = run->prediction->kernel.family->needs_trials;
    for (int64_t i = 0; i < design->rows; i++) {
        risk[i] = has_trials ? zi_vector_at(design->trials, i, 1)
                             : exp(zi_vector_at(design->parts[ZI_COUNT].offset, i, 0));
        double weight = zi_vector_at(design->weights, i, 1);
        if (isfinite(count[i] + weight)) {
            total += weight * count[i];
            exposure += weight * risk[i];
        }
    }
    double multiplier = zi_student_quantile((1 - run->prediction->level) / 2, INFINITY);
    for (int64_t i = 0; i < design->rows; i++) {
        double expected = risk[i] * total / exposure;
        risk[i] = count[i] / expected;
        lower[i] /= expected;
        upper[i] /= expected;
        double z = multiplier * log(lower[i] * upper[i] / (threshold * threshold)) /
                   log(upper[i] / lower[i]);
        exceedance[i] = erfc(-z * M_SQRT1_2) / 2;
    }
    return ZIC_OK;
}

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

/* Sets each of the design's rows to its area's code among `names`. */
static zic_status locate_rows(const zic_design *design, const zi_levels *areas,
                              const zi_levels *names, zi_pool *pool, int32_t *code_of_row,
                              zic_error **error)
{
    int32_t *found = ZI_NEW(pool, int32_t, areas->count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_levels_match(names, areas, found, error));
    for (int64_t i = 0; i < design->rows; i++) {
        bool complete = areas->codes[i] >= 0 && !(design->incomplete && design->incomplete[i]);
        code_of_row[i] = complete ? found[areas->codes[i]] : -1;
        if (complete && code_of_row[i] < 0)
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "area \"%s\" of `%s` (row %lld) is not in `%s` of the outlines",
                           areas->labels[areas->codes[i]], areas->name, (long long)i + 1,
                           names->name);
    }
    return ZIC_OK;
}

/* Adds a column's mean over the rows of each outline's area. */
static void average_column(const zi_result_column *column, int64_t rows, const int32_t *code_of_row,
                           const zi_levels *names, zic_result *by_outline, zi_pool *pool)
{
    double *sum = ZI_NEW(pool, double, names->count), *count = ZI_NEW(pool, double, names->count);
    double *mean = zi_result_numbers(by_outline, column->name);
    if (pool->failed || mean == NULL)
        return;
    for (int64_t i = 0; i < rows; i++)
        if (code_of_row[i] >= 0) {
            sum[code_of_row[i]] += column->numbers[i];
            count[code_of_row[i]]++;
        }
    for (int64_t k = 0; k < by_outline->rows; k++)
        mean[k] = names->codes[k] < 0 ? NAN : sum[names->codes[k]] / count[names->codes[k]];
}

static void note_empty_outlines(const zic_result *by_outline, zic_result *table)
{
    const double *field = zic_result_numbers(by_outline, zic_result_find(by_outline, "field"));
    int64_t empty = 0;
    const char *example = NULL;
    for (int64_t k = 0; k < by_outline->rows; k++)
        if (isnan(field[k])) {
            empty++;
            example = example ? example : zic_result_text(by_outline, 0, k);
        }
    if (empty > 0)
        zi_result_add_note(table, "There are no rows in %lld of the outlines, such as \"%s\".",
                           (long long)empty, example ? example : "");
}

/* Keeps what a choropleth needs: the tables `outlines`, and `areas` with a row for each of those.
 */
static zic_status add_choropleth(zic_report *run, zi_row_table rows, int64_t chosen,
                                 zic_error **error)
{
    const zic_design *design = run->models[0].design;
    const zi_levels *areas = find_areas(run->models[0], chosen);
    ZI_REQUIRE(areas, "the option `outlines` needs a car, icar or bym2 term");
    const zic_table *table = NULL;
    zic_result *vertices = NULL;
    zi_levels names;
    int32_t *code_of_row = ZI_NEW(&run->pool, int32_t, design->rows);
    ZI_CHECK(zi_given_areas(run, "outlines", &table, error));
    ZI_CHECK(zic_table_outlines(table, &vertices, error));
    zi_report_keep_table(run, "outlines", vertices);
    ZI_CHECK(
        zi_outline_names(table, zi_given_text(run, "area-id"), areas, &run->pool, &names, error));
    ZI_CHECK(locate_rows(design, areas, &names, &run->pool, code_of_row, error));
    zic_result *made = zi_result_new("Areas", table->rows);
    const char **labels = zi_result_strings(made, "area");
    for (int64_t k = 0; labels && k < table->rows; k++)
        labels[k] =
            names.codes[k] < 0 ? NULL : zi_pool_string(&made->pool, names.labels[names.codes[k]]);
    for (int64_t j = rows.kept; j < rows.table->column_count; j++)
        average_column(&rows.table->columns[j], design->rows, code_of_row, &names, made,
                       &run->pool);
    ZI_CHECK(zi_result_deliver(made, ZI_POOL_STATUS(&run->pool, error), &made, error));
    note_empty_outlines(made, rows.table);
    zi_report_keep_table(run, "areas", made);
    return ZIC_OK;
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
    ZI_REQUIRE(zi_has(run, "risk") || !(zi_has(run, "threshold") || zi_has(run, "level")),
               "the option `threshold` and the option `level` need the option `risk`");
    ZI_CHECK(zi_start_rows(run, "field", &rows, error));
    ZI_CHECK(zi_add_row_values(rows, "field", "", &mean, error));
    ZI_CHECK(zi_add_row_values(rows, "field", "_sd", &sd, error));
    ZI_CHECK(zi_add_row_values(rows, "mean", "", &count, error));
    ZI_CHECK(zic_fit_field_values(model.fit, chosen - 1, model.design, mean, sd, rows.table->rows,
                                  error));
    ZI_CHECK(zic_prediction_values(run->prediction, ZIC_QUANTITY_MEAN, 0, count, NULL, NULL, NULL,
                                   rows.table->rows, error));
    if (zi_has(run, "risk"))
        ZI_CHECK(add_risks(run, rows, count, error));
    return zi_has(run, "outlines") ? add_choropleth(run, rows, chosen, error) : ZIC_OK;
}

const zi_operation zi_field_operation = {
    "field", "Give a field and the predicted count in each row", ZI_TAKES_DATA | ZI_TAKES_RUNNING,
    (const zi_option[]){
        {"field", "N",
         "which time, area or point term, in the summary's order (default: the first)",
         ZI_OPTION_WHOLE, 1},
        {"risk", NULL,
         "add each row's risk relative to all the rows, and the probability that it exceeds 1"},
        {"threshold", "RISK", "or that it exceeds this", ZI_OPTION_NUMBER},
        ZI_LEVEL_OPTION,
        {"outlines", "FILE", "the areas' polygons, for a map: " ZI_OUTLINE_FORMATS,
         ZI_OPTION_TABLE},
        ZI_AREA_ID_OPTION,
        ZI_KEEP_OPTIONS,
        {NULL}},
    field};
