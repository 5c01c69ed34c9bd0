/* The columns that a design's fixed terms and trends use, and designs with one of them replaced. */
#include "data/formula/term_syntax.h"
#include "data/number.h"

typedef struct {
    zi_frame frame; /* a copy, with the caller's pool and error */
    zi_dictionary names;
    zi_covariate *list;
} finder;

static zic_status add_columns(finder *self, const zi_node *node, int part, bool in_trend)
{
    const zi_column *column = NULL;
    for (const zi_node *child = node->first; child; child = child->next)
        ZI_CHECK(add_columns(self, child, part, in_trend));
    if (node->kind == ZI_NODE_NAME)
        ZI_CHECK(zi_frame_column(&self->frame, node, ZI_ROLE_FIXED, &column));
    if (column == NULL)
        return ZIC_OK;
    int32_t known = self->names.count,
            number = zi_dictionary_add_string(&self->names, column->name);
    if (number == known)
        self->list = zi_pool_extend(self->frame.pool, self->list, known, sizeof *self->list);
    ZI_CHECK(ZI_FRAME_STATUS(&self->frame));
    if (number == known)
        self->list[number] =
            column->numbers
                ? (zi_covariate){column->name, column->numbers}
                : (zi_covariate){column->name, NULL, column->levels.count, column->levels.labels};
    self->list[number].in_part[part] = true;
    self->list[number].in_trend |= in_trend;
    return ZIC_OK;
}

/* The column of a variable cut(column), unless another variable needs it as a number. */
static const zi_node *cut_source(const zi_frame *frame, const zi_variable *variable)
{
    const zi_node *source = variable->node->first;
    if (!zi_node_is_call(variable->node, "cut") || source->kind != ZI_NODE_NAME)
        return NULL;
    for (const zi_frame_part *part = frame->parts; part < frame->parts + ZI_DESIGN_PARTS; part++)
        for (int64_t v = 0; v < part->expansion.variable_count; v++) {
            const zi_variable *other = &part->expansion.variables[v];
            if (zi_node_mentions(other->node, source->text) &&
                strcmp(other->label, variable->label) != 0)
                return NULL;
        }
    return source;
}

static zic_status add_variable(finder *self, const zi_variable *variable, int part)
{
    ZI_CHECK(add_columns(self, variable->node, part, false));
    const zi_node *source = zi_factor_source(variable->node);
    source = source ? source : cut_source(&self->frame, variable);
    const zi_levels *fitted =
        zi_registry_get(&self->frame.recipe->memory[ZI_ROLE_FIXED], variable->label);
    int32_t number = source && fitted ? zi_dictionary_find_string(&self->names, source->text) : -1;
    if (number >= 0 && self->list) {
        self->list[number].values = NULL;
        self->list[number].level_count = fitted->count;
        self->list[number].labels = fitted->labels;
    }
    return ZIC_OK;
}

/* The times of the terms whose line is a fixed effect. */
static zic_status add_trends(finder *self, const zi_expansion *expansion, int part)
{
    for (int64_t t = 0; t < expansion->term_count; t++)
        for (int k = 0; k < expansion->terms[t].order; k++) {
            const zi_variable *variable = &expansion->variables[expansion->terms[t].variables[k]];
            if (variable->kind != ZI_VARIABLE_LATENT ||
                !zi_term_syntax_find(variable->node->text)->find_null_space)
                continue;
            const zi_node *time = variable->node->first;
            ZI_CHECK(add_columns(self, zi_node_is_barred(time) ? time->first : time, part, true));
        }
    return ZIC_OK;
}

zic_status zi_design_covariates(const zic_design *design, zi_pool *pool,
                                const zi_covariate **covariates, int64_t *count, zic_error **error)
{
    ZI_REQUIRE(design->frame != NULL, "the design does not come from a formula");
    finder self = {*design->frame, {pool}};
    self.frame.pool = pool;
    self.frame.error = error;
    for (int part = 0; part < ZI_DESIGN_PARTS; part++) {
        const zi_frame_part *own = &design->frame->parts[part];
        for (int64_t t = 0; t < own->fixed_count; t++)
            for (int k = 0; k < own->fixed[t].order; k++)
                ZI_CHECK(add_variable(&self, &own->expansion.variables[own->fixed[t].variables[k]],
                                      part));
        ZI_CHECK(add_trends(&self, &own->expansion, part));
    }
    *covariates = self.list;
    *count = self.names.count;
    return ZIC_OK;
}

/* Takes over `owned`, which holds the column's arrays. */
static zic_status replace(const zic_design *design, zi_column column, zi_pool *owned,
                          zic_design **changed, zic_error **error)
{
    zic_status status;
    *changed = NULL;
    column.name = column.levels.name = zi_pool_string(owned, column.name);
    zi_frame frame = {.recipe = design->recipe,
                      .table = design->table,
                      .replaced = zi_pool_copy(owned, &column, 1, sizeof column),
                      .error = error};
    ZI_TRY(ZI_POOL_STATUS(owned, error));
    if (design->frame == NULL)
        ZI_TRY(ZI_FAIL(error, ZIC_ERROR_ARGUMENT, "the design does not come from a formula"));
    status = zi_frame_build(&frame, design, owned, changed);
out:
    zi_pool_free(owned);
    return status;
}

zic_status zi_design_with_values(const zic_design *design, const char *covariate,
                                 const double *values, zic_design **changed, zic_error **error)
{
    return replace(design, (zi_column){covariate, values, .irregular = true}, &(zi_pool){0},
                   changed, error);
}

zic_status zi_design_with_level(const zic_design *design, const char *covariate, const char *label,
                                zic_design **changed, zic_error **error)
{
    zi_pool owned = {0};
    const char *copy = zi_pool_string(&owned, label);
    zi_column column = {
        covariate, .levels = {.count = 1,
                              .labels = zi_pool_copy(&owned, (const void *)&copy, 1, sizeof copy),
                              .codes = ZI_NEW(&owned, int32_t, design->rows)}};
    double value;
    if (zi_number_parse(label, '.', &value) || zi_logical_parse(label, &value)) {
        double *numbers = ZI_NEW_RAW(&owned, double, design->rows);
        zi_fill(numbers, value, numbers ? design->rows : 0);
        column.numbers = numbers;
    }
    return replace(design, column, &owned, changed, error);
}
