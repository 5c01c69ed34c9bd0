#include "data/formula/view.h"

#include "data/date.h"
#include "data/formula/joint.h"

#include <math.h>
#include <zicount/formula.h>

/* Among the constants: the columns of dates, with their units. Format 1 lacks it, as its models
 * took a date for text or for a plain number. */
static const char time_units[] = "time units";

/* Among the constants too: the condition of a survey's domain, as its one label. */
static const char domain_key[] = "sampling domain";

typedef struct {
    zi_recipe *recipe;
    const zic_table *table;
    zic_table *view;
    zi_dictionary used; /* names */
    bool has_pi, has_dot;
    zic_error **error;
} viewer;

static void find_names(viewer *self, const zi_node *node)
{
    if (node == NULL)
        return;
    self->has_dot |= node->kind == ZI_NODE_DOT;
    /* The constant pi gives way only to a column of exactly its name. */
    if (node->kind == ZI_NODE_NAME && (strcmp(node->text, "pi") != 0 || self->has_pi))
        zi_dictionary_add_string(&self->used, node->text);
    for (const zi_node *child = node->first; child; child = child->next)
        find_names(self, child);
}

static void find_used(viewer *self, const zi_recipe *recipe)
{
    find_names(self, recipe->syntax.response);
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        find_names(self, recipe->syntax.parts[part]);
    const zi_levels *dot = zi_registry_get(&recipe->memory[ZI_CONSTANTS], ".");
    for (int64_t k = 0; dot && dot->labels && k < dot->count; k++)
        zi_dictionary_add_string(&self->used, dot->labels[k]);
    if (recipe->weights)
        zi_dictionary_add_string(&self->used, recipe->weights);
    if (recipe->trials)
        zi_dictionary_add_string(&self->used, recipe->trials);
}

void zi_recipe_list_columns(const zi_recipe *recipe, zi_dictionary *names)
{
    viewer self = {.used = *names,
                   .has_pi = zi_registry_get(&recipe->memory[ZI_CONSTANTS], "pi") != NULL};
    find_used(&self, recipe);
    *names = self.used;
}

int32_t zi_recipe_time_unit(const zi_recipe *recipe, const char *name)
{
    const zi_levels *dated = zi_registry_get(&recipe->memory[ZI_CONSTANTS], time_units);
    for (int64_t k = 0; dated && dated->labels && dated->numbers && k < dated->count; k++)
        if (strcmp(dated->labels[k], name) == 0)
            return dated->numbers[k] == ZI_DATE_UNIT ? ZI_DATE_UNIT : ZI_TIMESTAMP_UNIT;
    return 0;
}

static bool is_used(const viewer *self, const zi_column *column)
{
    return zi_dictionary_find_string(&self->used, column->name) >= 0;
}

/* A column that answers to one name does not stand in for a second, as X would for x. */
static void respell(const viewer *self, zi_column *columns)
{
    for (int32_t k = 0; k < self->used.count; k++) {
        const char *name = self->used.keys[k].bytes;
        const zi_column *found = zi_table_match(self->table, name);
        if (found && !is_used(self, &columns[found - self->table->columns]))
            columns[found - self->table->columns].name = name;
    }
}

static zic_status learn_types(viewer *self, zi_column *columns)
{
    const char **names = ZI_NEW(self->used.pool, const char *, self->table->column_count);
    double *units = ZI_NEW(self->used.pool, double, self->table->column_count);
    ZI_CHECK(ZI_POOL_STATUS(self->used.pool, self->error));
    zi_levels dated = {time_units, 0, names, units};
    for (zi_column *column = columns; column < columns + self->table->column_count; column++) {
        if (!is_used(self, column) && !(self->has_dot && *column->name))
            continue;
        zi_column_read_dates(&self->view->pool, self->table, false, column);
        names[dated.count] = column->name;
        units[dated.count] = column->time_unit;
        dated.count += column->time_unit != 0;
    }
    return zi_recipe_remember(self->recipe, ZI_CONSTANTS, &dated, self->error);
}

static void convert(viewer *self, int32_t unit, zi_column *column)
{
    zi_pool *pool = &self->view->pool;
    zi_column_read_dates(pool, self->table, true, column);
    if (column->time_unit == 0 && column->fault == NULL)
        column->fault = column->stray ? column->stray
                                      : zi_pool_format(pool,
                                                       "`%s` must be dates, such as 2020-02-18, as "
                                                       "it was in the rows that were fitted",
                                                       column->name);
    if (column->time_unit == 0 || column->time_unit == unit)
        return;
    double *converted = ZI_NEW_RAW(pool, double, self->table->rows);
    for (int64_t i = 0; converted && i < self->table->rows; i++)
        converted[i] = column->numbers[i] * column->time_unit / unit;
    column->numbers = converted;
    column->time_unit = unit;
}

static void recall_type(viewer *self, const zi_levels *dated, zi_column *column)
{
    int32_t unit = zi_recipe_time_unit(self->recipe, column->name);
    if (unit) {
        convert(self, unit, column);
        return;
    }
    if (dated && column->time_unit)
        column->fault =
            zi_pool_format(&self->view->pool,
                           "`%s` is dates, but was not in the rows that were fitted", column->name);
    column->time_unit = 0;
}

zic_status zi_recipe_set_domain(zi_recipe *recipe, const char *condition, zic_error **error)
{
    ZI_REQUIRE(recipe->weights && recipe->weight_kind == ZIC_WEIGHTS_SAMPLING,
               "a domain needs sampling weights; without them, remove the other rows");
    return zi_recipe_remember(recipe, ZI_CONSTANTS, &(zi_levels){domain_key, 1, &condition}, error);
}

/* 1 where a condition holds, 0 where it does not and NaN where it lacks a value. */
static zic_status evaluate_condition(const viewer *self, const char *condition, double *holds,
                                     zic_error **error)
{
    zic_design *design = NULL;
    const char *formula = zi_pool_format(self->used.pool, "~ 0 + as.numeric(%s)", condition);
    ZI_CHECK(ZI_POOL_STATUS(self->used.pool, error));
    ZI_CHECK(zic_design_from_formula(self->table, formula, &design, error));
    zic_status status = zic_design_column(design, ZIC_PART_COUNT, 0, holds, design->rows, error);
    zic_design_free(design);
    for (int64_t i = 0; status == ZIC_OK && i < self->table->rows; i++)
        if (holds[i] != 0 && holds[i] != 1 && !isnan(holds[i]))
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "row %lld: the domain `%s` is %g, but must be true or false",
                           (long long)i + 1, condition, holds[i]);
    return status;
}

/* New rows to which the condition cannot be put are all taken to lie in the domain. */
static zic_status restrict_to_domain(const viewer *self, bool learning, zi_column *weights)
{
    const zi_levels *domain = zi_registry_get(&self->recipe->memory[ZI_CONSTANTS], domain_key);
    if (domain == NULL || domain->labels == NULL || domain->count < 1 || weights->numbers == NULL)
        return ZIC_OK;
    double *restricted = ZI_NEW(&self->view->pool, double, self->table->rows);
    ZI_CHECK(ZI_POOL_STATUS(&self->view->pool, self->error));
    zic_status status =
        evaluate_condition(self, domain->labels[0], restricted, learning ? self->error : NULL);
    if (status == ZIC_ERROR_MEMORY)
        return ZI_OUT_OF_MEMORY(self->error);
    if (status != ZIC_OK)
        return learning ? status : ZIC_OK;
    for (int64_t i = 0; i < self->table->rows; i++)
        restricted[i] = restricted[i] == 1 ? weights->numbers[i] : 0;
    *weights = (zi_column){weights->name, restricted, .irregular = weights->irregular};
    return ZIC_OK;
}

static void release(void *table)
{
    zic_table_free(table);
}

zic_status zi_recipe_view(zi_recipe *recipe, const zic_table *table, bool learning, zi_pool *pool,
                          const zic_table **view, zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    if (zi_recipe_is_joint(recipe))
        ZI_CHECK(zi_joint_stack(recipe, table, learning, pool, &table, error));
    viewer self = {recipe, table, .used = {&scratch}, .error = error};
    ZI_CHECK(zic_table_new(table->rows, &self.view, error));
    zi_pool_defer(pool, release, self.view);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_table_share(table, &self.view->pool);
    self.has_pi = zi_table_lookup(table, "pi") != NULL;
    find_used(&self, recipe);
    zi_column *columns = ZI_NEW(&scratch, zi_column, table->column_count);
    ZI_TRY(ZI_POOL_STATUS(&scratch, error));
    for (int64_t j = 0; j < table->column_count; j++)
        columns[j] = table->columns[j];
    respell(&self, columns);
    if (learning)
        ZI_TRY(learn_types(&self, columns));
    const zi_levels *dated = zi_registry_get(&recipe->memory[ZI_CONSTANTS], time_units);
    for (zi_column *column = columns; column < columns + table->column_count; column++) {
        if (!learning && is_used(&self, column))
            recall_type(&self, dated, column);
        if (recipe->weights && strcmp(column->name, recipe->weights) == 0)
            ZI_TRY(restrict_to_domain(&self, learning, column));
        ZI_TRY(zi_table_append_scanned(self.view, *column, error));
    }
    *view = self.view;
    status = ZI_POOL_STATUS(&self.view->pool, error);
out:
    zi_pool_free(&scratch);
    return status;
}
