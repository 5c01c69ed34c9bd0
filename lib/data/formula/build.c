/* The stages from a recipe and a table to a design. */
#include "data/formula/tape.h"
#include "data/formula/view.h"

#include <math.h>

static bool has_dot(const zi_node *node)
{
    for (const zi_node *child = node->first; child; child = child->next)
        if (has_dot(child))
            return true;
    return node->kind == ZI_NODE_DOT;
}

static bool is_named(const char *name, const char *other)
{
    return other && strcmp(name, other) == 0;
}

/* A dot is every named column but those of the response, the weights and the trials. */
static zic_status learn_dot(zi_frame *frame)
{
    const zi_recipe *recipe = frame->recipe;
    const zic_table *table = frame->table;
    const char **names = ZI_NEW(frame->pool, const char *, table->column_count);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    zi_levels dot = {".", 0, names};
    for (const zi_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        const char *name = column->name;
        if (*name && !is_named(name, recipe->weights) && !is_named(name, recipe->trials) &&
            !(recipe->syntax.response && zi_node_mentions(recipe->syntax.response, name)))
            names[dot.count++] = name;
    }
    return zi_recipe_remember(frame->recipe, ZI_CONSTANTS, &dot, frame->error);
}

static zic_status expand_parts(zi_frame *frame)
{
    const zi_syntax *syntax = &frame->recipe->syntax;
    const zi_registry *constants = &frame->recipe->memory[ZI_CONSTANTS];
    for (int part = 0; part < ZI_DESIGN_PARTS; part++) {
        if (syntax->parts[part] == NULL)
            continue;
        if (frame->references && has_dot(syntax->parts[part]))
            ZI_CHECK(learn_dot(frame));
        const zi_levels *dot = zi_registry_get(constants, ".");
        ZI_CHECK(zi_expand(frame->pool, syntax->text, syntax->parts[part],
                           dot && dot->labels ? dot : NULL, &frame->parts[part].expansion,
                           frame->error));
    }
    return ZIC_OK;
}

/* Checks that a node's columns exist and, if it is in use, drops the rows that lack one. */
static zic_status scan_node(zi_frame *frame, const zi_node *node, bool in_use,
                            zi_dictionary *scanned)
{
    const zi_column *column = NULL;
    if (node->kind == ZI_NODE_NAME && (in_use || zi_table_lookup(frame->table, node->text) == NULL))
        ZI_CHECK(zi_frame_column(frame, node, ZI_ROLE_FIXED, &column));
    int32_t fresh = scanned->count;
    if (column && column->irregular && zi_dictionary_add_string(scanned, column->name) == fresh)
        ZI_CHECK(zi_frame_drop_missing(frame, column));
    for (const zi_node *child = node->first; child; child = child->next)
        ZI_CHECK(scan_node(frame, child, in_use, scanned));
    return ZI_FRAME_STATUS(frame);
}

static zic_status scan_variable(zi_frame *frame, const zi_variable *variable, bool in_use,
                                zi_dictionary *scanned)
{
    if (variable->kind != ZI_VARIABLE_GROUPED)
        return scan_node(frame, variable->node, in_use, scanned);
    /* What lies between two bars names no column. */
    const zi_node *first = variable->node->first->first, *last = first->next;
    while (last->next)
        last = last->next;
    ZI_CHECK(scan_node(frame, first, in_use, scanned));
    return zi_frame_find_absent(frame, last) ? ZIC_OK : scan_node(frame, last, in_use, scanned);
}

static zic_status scan_parts(zi_frame *frame, const char *response)
{
    zi_dictionary scanned = {frame->pool};
    for (const zi_frame_part *part = frame->parts; part < frame->parts + ZI_DESIGN_PARTS; part++) {
        const zi_expansion *expansion = &part->expansion;
        bool *in_use = ZI_NEW(frame->pool, bool, expansion->variable_count);
        ZI_CHECK(ZI_FRAME_STATUS(frame));
        for (int64_t t = 0; t < expansion->term_count; t++)
            for (int k = 0; k < expansion->terms[t].order; k++)
                in_use[expansion->terms[t].variables[k]] = true;
        for (int64_t v = 0; v < expansion->variable_count; v++) {
            const zi_variable *variable = &expansion->variables[v];
            if (in_use[v] && is_named(variable->label, response))
                return ZI_FRAME_FAIL(frame, variable->node, "the response cannot be a term too");
            if (in_use[v] || frame->references)
                ZI_CHECK(scan_variable(frame, variable, in_use[v], &scanned));
        }
    }
    return ZIC_OK;
}

static bool has_numbers(const zic_table *table, const zi_node *node)
{
    for (const zi_node *child = node->first; child; child = child->next)
        if (!has_numbers(table, child))
            return false;
    const zi_column *column =
        node->kind == ZI_NODE_NAME ? zi_table_lookup(table, node->text) : NULL;
    return node->kind != ZI_NODE_NAME || (column && column->numbers);
}

/* Weights or trials, which new data need not have. */
static zic_status read_column(zi_frame *frame, const char *name, zi_vector *vector)
{
    if (name == NULL || (frame->references == NULL &&
                         !has_numbers(frame->table, &(zi_node){ZI_NODE_NAME, .text = name})))
        return ZIC_OK;
    int64_t column = 0;
    vector->stride = 1;
    ZI_CHECK(zic_table_find_column(frame->table, name, &column, frame->error));
    ZI_CHECK(zic_table_numbers(frame->table, column, &vector->data, frame->error));
    return zi_frame_drop_missing(frame, &frame->table->columns[column]);
}

static zic_status read_counts(zi_frame *frame, const zi_node *node, zi_numbers *counts)
{
    ZI_CHECK(zi_frame_evaluate(frame, node, ZI_ROLE_FIXED, counts));
    return zi_frame_spread(frame, counts);
}

typedef struct {
    const double *a, *b;
    double *sum;
} addition;

static zic_status add_rows(zi_frame *frame, const void *operands)
{
    addition self = *(const addition *)operands;
    for (int64_t i = 0; i < frame->rows; i++)
        self.sum[i] = self.a[i] + self.b[i];
    return ZIC_OK;
}

static zic_status add_columns(zi_frame *frame, const double *a, const double *b, zi_vector *sum)
{
    double *values = ZI_NEW_RAW(frame->pool, double, frame->rows);
    *sum = (zi_vector){values, 1};
    return ZI_FRAME_RUN(frame, add_rows, addition, a, b, values);
}

/* The response, whose values the fit checks, and the trials that cbind() gives. */
static zic_status read_response(zi_frame *frame, zic_design *design, bool *finite)
{
    const zi_node *node = frame->recipe->syntax.response, *arguments[2] = {node};
    *finite = true;
    zi_node stacked = {ZI_NODE_NAME};
    if (zi_recipe_is_joint(frame->recipe)) {
        stacked.text = zi_node_label(frame->pool, node);
        ZI_CHECK(ZI_FRAME_STATUS(frame));
        node = arguments[0] = &stacked;
    }
    if (node == NULL || (frame->references == NULL && !has_numbers(frame->table, node)))
        return ZIC_OK;
    if (zi_node_is_call(node, "cbind"))
        ZI_CHECK(zi_frame_arguments(frame, node, (const char *[]){"successes", "failures", NULL}, 2,
                                    arguments));
    if (arguments[1] && frame->recipe->trials)
        return ZI_FRAME_FAIL(frame, node,
                             "cbind() gives the trials, so no column of trials can be named too");
    zi_numbers counts, failures;
    ZI_CHECK(read_counts(frame, arguments[0], &counts));
    design->response = counts.vector;
    design->response_name = arguments[0]->kind == ZI_NODE_NAME
                                ? arguments[0]->text
                                : zi_node_label(frame->pool, arguments[0]);
    *finite = counts.finite && arguments[1] == NULL;
    if (arguments[1] == NULL)
        return ZI_FRAME_STATUS(frame);
    ZI_CHECK(read_counts(frame, arguments[1], &failures));
    return add_columns(frame, counts.vector.data, failures.vector.data, &design->trials);
}

/* Rows of weight 0 and, while the recipe learns, those without a response. */
static zic_status find_idle(zi_frame *frame, const zic_design *design, bool finite_response)
{
    bool by_response = frame->references && !finite_response;
    if (!by_response && design->weights.data == NULL)
        return ZIC_OK;
    uint8_t *idle = ZI_NEW_RAW(frame->pool, uint8_t, frame->rows);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    for (int64_t i = 0; i < frame->rows; i++)
        idle[i] = zi_vector_at(design->weights, i, 1) == 0 ||
                  (by_response && isnan(zi_vector_at(design->response, i, 0) +
                                        zi_vector_at(design->trials, i, 0)));
    frame->idle = idle;
    return ZIC_OK;
}

static zic_status require_rows(const zi_frame *frame)
{
    for (int64_t i = 0; i < frame->rows; i++)
        if (zi_frame_uses_row(frame, i))
            return ZIC_OK;
    if (frame->rows == 0)
        return ZI_FAIL(frame->error, ZIC_ERROR_DATA, "the table has no rows");
    return ZI_FAIL(frame->error, ZIC_ERROR_DATA,
                   "no row can be fitted: each of the %lld has a missing value or a weight of 0",
                   (long long)frame->rows);
}

static zic_status read_rows(zi_frame *frame, zic_design *design)
{
    zi_recipe *recipe = frame->recipe;
    if (frame->references && zi_table_lookup(frame->table, "pi"))
        ZI_CHECK(zi_recipe_remember(recipe, ZI_CONSTANTS, &(zi_levels){"pi"}, frame->error));
    ZI_CHECK(read_column(frame, recipe->weights, &design->weights));
    ZI_CHECK(read_column(frame, recipe->trials, &design->trials));
    design->weight_kind = design->weights.data ? recipe->weight_kind : ZIC_WEIGHTS_FREQUENCY;
    if (design->weight_kind == ZIC_WEIGHTS_FREQUENCY)
        frame->frequencies = design->weights;
    bool finite_response;
    ZI_CHECK(read_response(frame, design, &finite_response));
    const zi_node *response = recipe->syntax.response;
    ZI_CHECK(scan_parts(frame, response ? zi_node_label(frame->pool, response) : NULL));
    ZI_CHECK(find_idle(frame, design, finite_response));
    return frame->references ? require_rows(frame) : ZIC_OK;
}

static zic_status inherit_rows(zi_frame *frame, const zic_design *parent, zic_design *design)
{
    zi_design_inherit(design, parent);
    frame->parent = parent->frame;
    frame->idle = parent->frame->idle;
    frame->tape = parent->frame->tape;
    if (parent->incomplete)
        frame->incomplete = zi_pool_copy(frame->pool, parent->incomplete, frame->rows, 1);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    return frame->replaced ? zi_frame_drop_missing(frame, frame->replaced) : ZIC_OK;
}

/* The sum of a part's offset() terms. */
static zic_status add_offsets(zi_frame *frame, const zi_expansion *expansion, zi_vector *offset)
{
    for (const zi_product *term = expansion->terms; term < expansion->terms + expansion->term_count;
         term++) {
        const zi_variable *variable = &expansion->variables[term->variables[0]];
        if (variable->kind != ZI_VARIABLE_OFFSET)
            continue;
        const zi_node *argument;
        zi_numbers numbers;
        ZI_CHECK(
            zi_frame_arguments(frame, variable->node, (const char *[]){"x", NULL}, 1, &argument));
        ZI_CHECK(zi_frame_numbers(frame, argument, ZI_ROLE_FIXED, &numbers));
        if (offset->data)
            ZI_CHECK(add_columns(frame, offset->data, numbers.vector.data, offset));
        else
            *offset = numbers.vector;
    }
    return ZI_FRAME_STATUS(frame);
}

static zic_status make_parts(zi_frame *frame, zic_design *design)
{
    const zi_syntax *syntax = &frame->recipe->syntax;
    for (int part = 0; part < ZI_DESIGN_PARTS; part++) {
        zi_frame_part *own = &frame->parts[part];
        zi_design_part *columns = &design->parts[part];
        if (syntax->parts[part]) {
            ZI_CHECK(zi_frame_columns(frame, own, columns));
            ZI_CHECK(zi_frame_absorbed(frame, &own->expansion, columns));
            ZI_CHECK(add_offsets(frame, &own->expansion, &columns->offset));
            /* The dispersion of each response is a default too. */
            columns->stated &= part != ZIC_PART_DISPERSION || !zi_recipe_is_joint(frame->recipe) ||
                               columns->width > syntax->response->count;
        } else if (part == ZIC_PART_ZERO) {
            *own = frame->parts[ZIC_PART_COUNT];
            own->expansion.term_count = own->fixed_count;
            *columns = design->parts[ZIC_PART_COUNT];
            /* It takes no absorbed factor, so it needs the intercept that those displace. */
            if (columns->absorbed_count > 0)
                ZI_CHECK(zi_frame_columns(frame, own, columns));
            columns->stated = false;
            columns->offset = (zi_vector){0};
        } else {
            own->expansion.intercept = true;
        }
    }
    return zi_frame_latent(frame, design);
}

static void release_pool(void *pool)
{
    zi_pool_free(pool);
}

zic_status zi_frame_build(const zi_frame *start, const zic_design *parent, zi_pool *owned,
                          zic_design **design)
{
    zic_status status;
    zic_design *built = NULL;
    zic_error **error = start->error;
    ZI_TRY(zic_design_new(start->table->rows, NULL, 0, &built, error));
    zi_pool *pool = &built->pool, *kept = zi_pool_copy(pool, owned, 1, sizeof *owned);
    zi_frame *frame = zi_pool_copy(pool, start, 1, sizeof *start);
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    *owned = (zi_pool){0};
    zi_pool_defer(pool, release_pool, kept);
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    zi_table_share(start->table, pool);
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    frame->pool = frame->blocks.names.pool = pool;
    frame->values[ZI_ROLE_FIXED].names.pool = frame->values[ZI_ROLE_LATENT].names.pool = pool;
    frame->rows = built->rows;
    ZI_TRY(expand_parts(frame));
    ZI_TRY(parent ? inherit_rows(frame, parent, built) : read_rows(frame, built));
    ZI_TRY(make_parts(frame, built));
    frame->references = NULL;
    frame->error = NULL;
    built->incomplete = frame->incomplete;
    built->recipe = frame->recipe;
    built->table = frame->table;
    built->frame = frame;
    *design = built;
    built = NULL;
out:
    zic_design_free(built);
    zi_pool_free(owned);
    return status;
}

zic_status zi_recipe_apply(zi_recipe *recipe, const zic_table *table, zic_design **design,
                           zic_error **error)
{
    return zi_tape_record(NULL, recipe, table, design, error);
}

zic_status zi_tape_record(zi_tape *tape, zi_recipe *recipe, const zic_table *table,
                          zic_design **design, zic_error **error)
{
    zi_pool owned = {0};
    *design = NULL;
    if (zi_recipe_share(recipe, &owned) == NULL)
        return ZI_OUT_OF_MEMORY(error);
    zi_frame frame = {.recipe = recipe, .tape = tape, .error = error};
    zic_status status = zi_recipe_view(recipe, table, false, &owned, &frame.table, error);
    if (status == ZIC_OK)
        status = zi_frame_build(&frame, NULL, &owned, design);
    zi_pool_free(&owned);
    return status;
}
