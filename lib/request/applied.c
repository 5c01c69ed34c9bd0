#include "request/applied.h"

#include "data/formula/joint.h"
#include "data/recipe.h"
#include "data/table.h"
#include "predict/treatment.h"

static zic_status name_terms(zic_report *run, zic_error **error)
{
    bool new_groups = zi_given_word(run, "groups", ZIC_GROUPS_AUTO) == ZIC_GROUPS_NEW;
    const struct {
        const char *option;
        int32_t groups;
    } options[] = {{"keep-term", ZIC_GROUPS_KNOWN},
                   {"average-term", new_groups ? ZIC_GROUPS_NEW : ZIC_GROUPS_POPULATION},
                   {"zero-term", ZIC_GROUPS_TYPICAL}};
    int64_t count = zi_fit_term_count(run->prediction->fit);
    const int32_t *named = run->prediction->named;
    for (int k = 0; k < ZI_LENGTH(options); k++)
        for (int64_t n = 0; zi_repeated(run, options[k].option, n); n++) {
            const char *term = zi_repeated(run, options[k].option, n);
            const int32_t *before = zi_pool_copy(&run->pool, named, count, sizeof *named);
            ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
            ZI_CHECK(zic_prediction_set_term(run->prediction, term, options[k].groups, error));
            for (int64_t t = 0; t < count; t++)
                ZI_REQUIRE(before[t] == ZIC_GROUPS_AUTO || before[t] == named[t],
                           "`%s` is named both by the option `%s` and by another", term,
                           options[k].option);
        }
    return ZIC_OK;
}

zic_status zi_report_terms(zic_report *run, int32_t use, zic_result *table, const char *key,
                           zic_error **error)
{
    zic_result *terms = NULL;
    ZI_CHECK(zic_prediction_terms(run->prediction, use, &terms, error));
    if (table)
        zi_prediction_add_notes(run->prediction, use, table);
    if (key && terms->note_count > 0) {
        json_t *json = json_object();
        zi_json_set(&json, "terms", zi_result_json(terms));
        zi_json_set(&json, "notes", zi_json_strings(terms->notes, terms->note_count));
        zi_json_set(&run->json, key, json);
    }
    zic_result_free(terms);
    return ZIC_OK;
}

zic_status zi_start_prediction(zic_report *run, zi_model_pair model, zic_error **error)
{
    ZI_CHECK(zic_prediction_new(model.fit, model.design, run->spec, &run->prediction, error));
    ZI_KEEP(run, prediction, run->prediction);
    ZI_CHECK(zic_prediction_set_groups(run->prediction,
                                       zi_given_word(run, "groups", ZIC_GROUPS_AUTO), error));
    ZI_CHECK(name_terms(run, error));
    return zic_prediction_set_level(run->prediction, zi_given_level(run), error);
}

zic_status zi_apply_model(zic_report *run, zic_error **error)
{
    zi_model_pair model = zi_given_model(run, 0);
    zic_spec *spec = NULL;
    ZI_CHECK(zi_given_fit(run, &model.fit, error));
    ZI_CHECK(zi_new_spec(run, ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE, &spec, error));
    run->spec = spec;
    ZI_CHECK(zi_read_data(run, error));
    if (zi_has(run, "data")) {
        zic_design *design = NULL;
        ZI_CHECK(zi_has(run, "mark-bad-rows")
                     ? zic_design_from_usable_rows(run->data, model.fit, &design, error)
                     : zic_design_from_fit(run->data, model.fit, &design, error));
        ZI_KEEP(run, design, design);
        model.design = design;
        if (zi_recipe_is_joint(design->recipe))
            run->data = design->table;
    }
    zi_report_add_model(run, model);
    return zi_start_prediction(run, model, error);
}

/* Numbers whose spelling matters, as in 01001, are copied as text. */
static void copy_column(const zi_column *source, zic_result *table)
{
    const zi_levels *levels = &source->levels;
    zi_result_column *copy =
        zi_result_add_column(table, source->name, levels->codes ? ZIC_CELL_TEXT : ZIC_CELL_NUMBER);
    for (int64_t i = 0; copy && levels->codes && i < table->rows; i++)
        copy->strings[i] = levels->codes[i] >= 0 ? levels->labels[levels->codes[i]] : NULL;
    if (copy && !levels->codes && source->numbers)
        zi_copy(copy->numbers, source->numbers, table->rows);
}

static zic_status keep_columns(zic_report *run, zic_result *table, zic_error **error)
{
    ZI_REQUIRE(run->data, "a design on arrays has no column to keep");
    bool *kept = ZI_NEW(&run->pool, bool, run->data->column_count);
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    for (int64_t k = 0, column = 0; zi_repeated(run, "keep", k); k++) {
        ZI_CHECK(zic_table_find_column(run->data, zi_repeated(run, "keep", k), &column, error));
        kept[column] = true;
    }
    const zi_column *response = zi_table_lookup(run->data, ZI_RESPONSE_COLUMN);
    if (response && zi_recipe_is_joint(run->models[0].design->recipe))
        kept[response - run->data->columns] = true;
    zi_table_share(run->data, &table->pool);
    for (int64_t column = 0; column < run->data->column_count; column++)
        if (kept[column] || zi_has(run, "keep-all"))
            copy_column(&run->data->columns[column], table);
    return ZI_POOL_STATUS(&table->pool, error);
}

zic_status zi_start_rows(zic_report *run, const char *name, zi_row_table *rows, zic_error **error)
{
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    rows->table = zi_result_new("", zic_design_row_count(run->models[0].design));
    zi_report_keep_table(run, name, rows->table);
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    if (zi_has(run, "keep") || zi_has(run, "keep-all") ||
        zi_recipe_is_joint(run->models[0].design->recipe))
        ZI_CHECK(keep_columns(run, rows->table, error));
    rows->kept = rows->table->column_count;
    return ZIC_OK;
}

zic_status zi_add_row_column(zi_row_table rows, const char *name, int32_t type,
                             zi_result_column **column, zic_error **error)
{
    if ((*column = zi_result_add_column(rows.table, name, type)) == NULL)
        return ZI_OUT_OF_MEMORY(error);
    for (int64_t c = 0; c < rows.kept; c++)
        ZI_REQUIRE(strcmp(rows.table->columns[c].name, name) != 0,
                   "cannot keep the column `%s`, as a result has that name", name);
    return ZIC_OK;
}

zic_status zi_add_row_values(zi_row_table rows, const char *name, const char *suffix,
                             double **values, zic_error **error)
{
    zi_result_column *column = NULL;
    const char *whole = zi_pool_format(&rows.table->pool, "%s%s", name, suffix);
    ZI_CHECK(zi_add_row_column(rows, whole, ZIC_CELL_NUMBER, &column, error));
    *values = column->numbers;
    return ZIC_OK;
}

static zic_status use_fit(zic_report *run, zi_model_pair model, zic_error **error)
{
    if (zi_has(run, "margins") || zi_has(run, "check"))
        ZI_CHECK(zi_start_prediction(run, model, error));
    if (zi_has(run, "margins"))
        ZI_CHECK(zi_report_margins(run, error));
    return zi_has(run, "check") ? zi_report_checks(run, error) : ZIC_OK;
}

const zi_option_group zi_after_fit_options = {
    "After the fit",
    (const zi_option[]){{"margins", NULL, "add the average marginal effects on the mean"},
                        {"check", NULL, "add the goodness of fit and a predictive check"},
                        {NULL}},
    .on_fit = use_fit};
