#include "predict/scorer/row.h"

#include "base/arena.h"
#include "data/date.h"
#include "data/formula/joint.h"
#include "data/formula/view.h"
#include "data/number.h"
#include "predict/prediction.h"
#include "result/single_rows.h"

#include <math.h>

/* A table with a missing value for each name that the recipe has. */
static zic_status make_table(const zi_recipe *recipe, zi_pool *pool, zic_table **table,
                             zi_row_variable **columns, zic_error **error)
{
    zi_dictionary names = {pool};
    zi_recipe_list_columns(recipe, &names);
    *columns = ZI_NEW(pool, zi_row_variable, names.count);
    ZI_CHECK(zi_scratch_table(pool, 1, table, error));
    for (int32_t k = 0; k < names.count; k++) {
        const char *name = names.keys[k].bytes;
        zi_row_variable *own = &(*columns)[k];
        *own =
            (zi_row_variable){name, zi_recipe_time_unit(recipe, name), .number = NAN, .code = -1};
        /* A row that is scored is none of those that were stacked. */
        if (zi_recipe_is_joint(recipe) && strcmp(name, ZI_ROW_COLUMN) == 0)
            own->if_missing = "a new row";
        zi_column column = {name,
                            &own->number,
                            {name, 1, &own->label, &own->number, &own->code},
                            .irregular = true,
                            .time_unit = own->time_unit};
        ZI_CHECK(zi_table_append_scanned(*table, column, error));
    }
    return ZIC_OK;
}

static void list_variable(zi_scored_row *row, zi_row_variable *variable)
{
    for (int64_t k = 0; k < row->count; k++)
        if (row->variables[k] == variable)
            return;
    variable->numeric = variable->gives_trials ||
                        zi_dictionary_find_string(&row->tape.numeric, variable->name) >= 0;
    row->variables[row->count++] = variable;
}

/* The terms' columns in the order of the formula, and then those of the trials. */
static void list_variables(zi_scored_row *row, const zic_table *table, zi_row_variable *columns)
{
    const zi_recipe *recipe = row->fit->recipe;
    const zi_node *response = recipe->syntax.response;
    for (int64_t k = 0; k < table->column_count; k++)
        columns[k].gives_trials =
            (recipe->trials && strcmp(columns[k].name, recipe->trials) == 0) ||
            (response && zi_node_is_call(response, "cbind") &&
             zi_node_mentions(response, columns[k].name));
    for (int64_t k = 0; k < table->column_count; k++)
        for (int64_t n = 0; n < row->inputs.count; n++)
            if (strcmp(row->inputs.list[n].name, columns[k].name) == 0)
                list_variable(row, &columns[k]);
    for (int64_t k = 0; k < table->column_count; k++)
        if (columns[k].gives_trials)
            list_variable(row, &columns[k]);
}

static void release_scratch(void *scratch)
{
    zi_pool_free(scratch);
}

zic_status zi_scored_row_init(zi_scored_row *row, const zic_fit *fit, zi_pool *pool,
                              zic_error **error)
{
    ZI_CHECK(zi_fit_require_formula(fit, error));
    *row = (zi_scored_row){.fit = fit, .incomplete = 1, .tape = {{pool}}};
    zi_pool_defer(pool, release_scratch, &row->scratch);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_pool_rewind(&row->scratch);
    zic_table *table = NULL;
    zi_row_variable *columns = NULL;
    zic_design *design = NULL;
    ZI_CHECK(make_table(fit->recipe, pool, &table, &columns, error));
    ZI_CHECK(zi_tape_record(&row->tape, fit->recipe, table, &design, error));
    zi_pool_adopt_design(pool, design);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    row->inputs = zi_design_inputs(design, pool);
    row->variables = ZI_NEW(pool, zi_row_variable *, table->column_count);
    row->design = design;
    ZI_CHECK(zi_fit_adapt_design(fit, &row->design, pool, error));
    zic_design *view = zi_design_view(row->design, pool);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    view->incomplete = &row->incomplete;
    row->design = view;
    list_variables(row, table, columns);
    return zi_fit_for_single_rows(pool, fit, view, &row->fit, error);
}

static zic_status read_label(zi_row_variable *variable, zic_error **error)
{
    const char *label = variable->label;
    double seconds[ZI_DATE_ORDERS];
    if (variable->time_unit == 0) {
        if (zi_number_parse(label, '.', &variable->number) ||
            zi_logical_parse(label, &variable->number))
            return ZIC_OK;
        return ZI_FAIL(error, ZIC_ERROR_DATA, "`%s` is the text \"%s\", but must be a number",
                       variable->name, label);
    }
    if (!zi_date_parse(label, seconds) || isnan(seconds[ZIC_DATES_DETECT]))
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "`%s` is \"%s\", but must be a date, such as 2020-02-18", variable->name,
                       label);
    variable->number = seconds[ZIC_DATES_DETECT] / variable->time_unit;
    variable->label = NULL;
    return ZIC_OK;
}

zic_status zi_row_variable_set(zi_row_variable *variable, double number, const char *label,
                               zic_error **error)
{
    bool missing = label ? *label == 0 : isnan(number);
    variable->number = missing || label ? 1 : number;
    variable->label = missing ? variable->if_missing : label;
    variable->code = missing && variable->if_missing == NULL ? -1 : 0;
    return label && !missing && (variable->numeric || variable->time_unit)
               ? read_label(variable, error)
               : ZIC_OK;
}

zic_status zi_scored_row_update(zi_scored_row *row, zic_error **error)
{
    zi_pool_rewind(&row->scratch);
    row->incomplete = 0;
    ZI_CHECK(zi_tape_play(&row->tape, &row->scratch, error));
    return row->design->trials.data && zi_fit_family(row->fit)->needs_trials
               ? zi_prediction_check_trials(row->fit, row->design, error)
               : ZIC_OK;
}

const char *zi_scored_row_reason(const zic_error *error)
{
    static const char prefix[] = "row 1: ";
    const char *message = zic_error_message(error);
    return message + (strncmp(message, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0);
}
