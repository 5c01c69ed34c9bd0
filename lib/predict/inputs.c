#include "predict/inputs.h"

#include "data/formula/term_syntax.h"

typedef struct {
    const zic_table *table;
    zi_pool *pool;
    zi_inputs found;
} lister;

static void add_names(lister *self, const zi_node *node, zi_input input)
{
    for (const zi_node *child = node->first; child; child = child->next)
        add_names(self, child, input);
    if (node->kind != ZI_NODE_NAME)
        return;
    input.name = node->text;
    input.column = zi_table_lookup(self->table, node->text);
    /* Only groups may be absent, so any other name without a column is a constant. */
    if (input.column == NULL && input.role != ZI_INPUT_GROUP)
        return;
    zi_inputs *found = &self->found;
    found->list = zi_pool_extend(self->pool, found->list, found->count, sizeof input);
    if (self->pool->failed)
        *found = (zi_inputs){0};
    else
        found->list[found->count++] = input;
}

/* A time comes first among a call's arguments, and before any bar. */
static void add_call(lister *self, const zi_node *call, zi_input input)
{
    const zi_term_syntax *syntax = zi_term_syntax_find(call->text);
    const zi_node *time = strcmp(syntax->arguments[0], "time") == 0 ? call->first : NULL;
    for (const zi_node *argument = call->first; argument; argument = argument->next) {
        bool barred = zi_node_is_barred(argument);
        input.role = argument != time          ? ZI_INPUT_SITE
                     : syntax->find_null_space ? ZI_INPUT_TREND
                                               : ZI_INPUT_TIME;
        add_names(self, barred ? argument->first : argument, input);
        input.role = ZI_INPUT_SITE;
        for (const zi_node *groups = barred ? argument->first->next : NULL; groups;
             groups = groups->next)
            add_names(self, groups, input);
    }
}

static void add_variable(lister *self, const zi_variable *variable, const zi_product *term,
                         int part)
{
    zi_input input = {.part = part, .term = term->label};
    if (variable->kind == ZI_VARIABLE_LATENT) {
        add_call(self, variable->node, input);
        return;
    }
    if (variable->kind != ZI_VARIABLE_GROUPED) {
        input.role = term->fixed                              ? ZI_INPUT_FIXED
                     : variable->kind == ZI_VARIABLE_ABSORBED ? ZI_INPUT_ABSORBED
                     : variable->kind == ZI_VARIABLE_OFFSET   ? ZI_INPUT_OFFSET
                                                              : ZI_INPUT_SLOPE;
        add_names(self, variable->node, input);
        return;
    }
    /* What lies between two bars names no column. */
    const zi_node *effects = variable->node->first->first, *groups = effects->next;
    while (groups->next)
        groups = groups->next;
    input.role = ZI_INPUT_SLOPE;
    add_names(self, effects, input);
    input.role = ZI_INPUT_GROUP;
    add_names(self, groups, input);
}

zi_inputs zi_design_inputs(const zic_design *design, zi_pool *pool)
{
    lister self = {design->table, pool};
    for (int part = 0; part < ZI_DESIGN_PARTS; part++) {
        const zi_expansion *expansion = &design->frame->parts[part].expansion;
        for (int64_t t = 0; t < expansion->term_count; t++) {
            const zi_product *term = &expansion->terms[t];
            for (int k = 0; k < term->order; k++)
                add_variable(&self, &expansion->variables[term->variables[k]], term, part);
        }
    }
    return self.found;
}

zic_status zi_design_find_column(const zic_design *design, const char *name,
                                 const zi_column **column, zic_error **error)
{
    if (design->table == NULL)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "the column `%s` is named, but the design is on arrays and has no table",
                       name);
    int64_t index = 0;
    ZI_CHECK(zic_table_find_column(design->table, name, &index, error));
    *column = &design->table->columns[index];
    return (*column)->fault ? ZI_FAIL(error, ZIC_ERROR_DATA, "%s", (*column)->fault) : ZIC_OK;
}

static void release_table(void *table)
{
    zic_table_free(table);
}

zic_status zi_scratch_table(zi_pool *pool, int64_t rows, zic_table **table, zic_error **error)
{
    ZI_CHECK(zic_table_new(rows, table, error));
    zi_pool_defer(pool, release_table, *table);
    return ZI_POOL_STATUS(pool, error);
}

static void release_design(void *design)
{
    zic_design_free(design);
}

void zi_pool_adopt_design(zi_pool *pool, zic_design *design)
{
    zi_pool_defer(pool, release_design, design);
}

zi_column zi_column_gather(const zi_column *column, const int64_t *source, int64_t rows,
                           zi_pool *pool)
{
    zi_column gathered = *column;
    double *numbers = column->numbers ? ZI_NEW_RAW(pool, double, rows) : NULL;
    int32_t *codes = column->levels.codes ? ZI_NEW_RAW(pool, int32_t, rows) : NULL;
    for (int64_t i = 0; numbers && i < rows; i++)
        numbers[i] = column->numbers[source[i]];
    for (int64_t i = 0; codes && i < rows; i++)
        codes[i] = column->levels.codes[source[i]];
    gathered.numbers = numbers;
    gathered.levels.codes = codes;
    return gathered;
}
