/* The latent terms of a formula, as statements. */
#include "data/formula/bases.h"
#include "data/formula/tape.h"
#include "data/formula/term_syntax.h"

enum {
    MOST_EFFECTS = 256 /* of one term in parentheses */
};

typedef struct {
    zi_frame *frame;
    zic_design *design;
    int32_t part;
    zi_latent_statement *statements;
    const char **ties; /* the p of each statement's |p|, or NULL */
    int64_t count;
    zi_registry tied_groups; /* by p */
    const char *without_groups;
} collector;

static zic_status add_statement(collector *self, const zi_latent_statement *statement,
                                const char *tie)
{
    zi_pool *pool = self->frame->pool;
    self->statements = zi_pool_extend(pool, self->statements, self->count, sizeof *statement);
    self->ties = zi_pool_extend(pool, (const void *)self->ties, self->count, sizeof tie);
    ZI_CHECK(ZI_FRAME_STATUS(self->frame));
    self->statements[self->count] = *statement;
    self->ties[self->count++] = tie;
    return ZIC_OK;
}

/* Appends the effects to an earlier statement with the same tie and groups, if there is one. */
static zic_status add_tied(collector *self, const zi_latent_statement *statement, const char *tie)
{
    zi_pool *pool = self->frame->pool;
    for (int64_t s = 0; tie && s < self->count; s++) {
        zi_latent_statement *earlier = &self->statements[s];
        if (self->ties[s] == NULL || strcmp(self->ties[s], tie) != 0 ||
            strcmp(earlier->factors[0].levels.name, statement->factors[0].levels.name) != 0)
            continue;
        int known = earlier->effect_count;
        earlier->effect_count += statement->effect_count;
        zi_latent_effect *effects = ZI_NEW(pool, zi_latent_effect, earlier->effect_count);
        for (int k = 0; effects && k < earlier->effect_count; k++)
            effects[k] = k < known ? earlier->effects[k] : statement->effects[k - known];
        earlier->effects = effects;
        return ZI_FRAME_STATUS(self->frame);
    }
    return add_statement(self, statement, tie);
}

static zic_status expand_plain(zi_frame *frame, const zi_node *node, zi_expansion *expansion)
{
    ZI_CHECK(
        zi_expand(frame->pool, frame->recipe->syntax.text, node, NULL, expansion, frame->error));
    for (int64_t v = 0; v < expansion->variable_count; v++)
        if (expansion->variables[v].kind != ZI_VARIABLE_PLAIN ||
            zi_node_is_smooth(expansion->variables[v].node))
            return ZI_FRAME_FAIL(frame, expansion->variables[v].node,
                                 "this cannot be inside a grouped term");
    return ZIC_OK;
}

typedef struct {
    const zi_column_group *group;
    int64_t level;
    double *dense;
} group_column;

static zic_status copy_column(zi_frame *frame, const void *operands)
{
    group_column self = *(const group_column *)operands;
    for (int64_t i = 0; i < frame->rows; i++)
        self.dense[i] = zi_group_value(self.group, self.level, i);
    return ZIC_OK;
}

/* One effect for each column of the terms before the bar. */
static zic_status find_effects(collector *self, const zi_node *node, zi_latent_statement *statement)
{
    zi_frame *frame = self->frame;
    zi_frame_part part;
    zi_design_part columns;
    ZI_CHECK(expand_plain(frame, node, &part.expansion));
    ZI_CHECK(zi_frame_columns(frame, &part, &columns));
    if (columns.width == 0 || columns.width > MOST_EFFECTS)
        return ZI_FRAME_FAIL(frame, node,
                             "this gives each group %lld effects, but must give from 1 to %d",
                             (long long)columns.width, MOST_EFFECTS);
    zi_latent_effect *effects = ZI_NEW(frame->pool, zi_latent_effect, columns.width);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    int count = 0;
    for (const zi_column_group *group = columns.groups;
         group < columns.groups + columns.group_count; group++)
        for (int64_t level = 0; level < group->width; level++, count++) {
            double *dense = group->codes ? ZI_NEW_RAW(frame->pool, double, frame->rows) : NULL;
            if (dense)
                ZI_CHECK(ZI_FRAME_RUN(frame, copy_column, group_column, group, level, dense));
            effects[count] = (zi_latent_effect){self->part, columns.names[count],
                                                dense ? (zi_vector){dense, 1} : group->values};
        }
    statement->effects = effects;
    statement->effect_count = count;
    return ZI_FRAME_STATUS(frame);
}

/* The p of (effects |p| groups), or NULL if there is one bar. */
static zic_status find_tie(collector *self, const zi_node *bars, const char **tie)
{
    zi_frame *frame = self->frame;
    const zi_node *middle = bars->first->next;
    *tie = NULL;
    if (bars->count == 2)
        return ZIC_OK;
    if (bars->count > 3 || middle->joiner != ZI_OP_BAR || middle->next->joiner != ZI_OP_BAR ||
        (middle->kind != ZI_NODE_NAME && middle->kind != ZI_NODE_NUMBER))
        return ZI_FRAME_FAIL(
            frame, middle, "write (effects | groups), (effects || groups) or (effects |p| groups)");
    *tie = middle->text;
    const char *groups = zi_node_label(frame->pool, middle->next);
    const char *earlier = zi_registry_get(&self->tied_groups, *tie);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    if (earlier && strcmp(earlier, groups) != 0)
        return ZI_FRAME_FAIL(frame, middle->next,
                             "terms tied by |%s| must have the same groups, which were `%s`", *tie,
                             earlier);
    return zi_registry_put(&self->tied_groups, *tie, groups, frame->error);
}

/* A term that stands for several gives each the label that would state it alone. */
static const char *label_alone(zi_pool *pool, const zi_node *bars, const char *effect,
                               const char *tie, const char *groups)
{
    const char *effects = effect == NULL ? zi_node_label(pool, bars->first)
                          : strcmp(effect, "(Intercept)") == 0
                              ? "1"
                              : zi_pool_join(pool, "0 + ", effect, "");
    return pool->failed ? NULL
           : tie        ? zi_pool_format(pool, "(%s |%s| %s)", effects, tie, groups)
                        : zi_pool_format(pool, "(%s | %s)", effects, groups);
}

/* New rows without the columns of their groups all get the first, which must then go unused. */
static zic_status find_groups(collector *self, const zi_expansion *groups, const zi_product *term,
                              zi_levels *levels)
{
    zi_frame *frame = self->frame;
    const zi_levels *fitted = zi_registry_get(&frame->recipe->memory[ZI_ROLE_LATENT], term->label);
    const char *absent = NULL;
    for (int k = 0; fitted && absent == NULL && k < term->order; k++)
        absent = zi_frame_find_absent(frame, groups->variables[term->variables[k]].node);
    if (absent == NULL)
        return zi_frame_grouping(frame, groups, term, levels);
    *levels = *fitted;
    levels->codes = ZI_NEW(frame->pool, int32_t, frame->rows);
    self->without_groups = zi_table_explain_absence(frame->table, absent, frame->pool);
    return ZI_FRAME_STATUS(frame);
}

static zic_status add_grouped(collector *self, const zi_variable *variable)
{
    zi_frame *frame = self->frame;
    const zi_node *bars = variable->node->first;
    const char *tie;
    ZI_CHECK(find_tie(self, bars, &tie));
    const zi_node *last = tie ? bars->first->next->next : bars->first->next;
    zi_latent_statement whole = {variable->label, 1, .factors = {{ZI_GROUPED_KIND_NAME}}};
    zi_expansion groups;
    ZI_CHECK(find_effects(self, bars->first, &whole));
    ZI_CHECK(expand_plain(frame, last, &groups));
    if (groups.term_count == 0)
        return ZI_FRAME_FAIL(frame, last, "the column of groups should come here");
    int step = last->joiner == ZI_OP_BARS ? 1 : whole.effect_count;
    for (const zi_product *term = groups.terms; term < groups.terms + groups.term_count; term++) {
        ZI_CHECK(find_groups(self, &groups, term, &whole.factors[0].levels));
        for (int k = 0; k < whole.effect_count; k += step) {
            zi_latent_statement statement = whole;
            statement.effects += k;
            statement.effect_count = step;
            if (groups.term_count > 1 || step < whole.effect_count)
                statement.label = label_alone(
                    frame->pool, bars, step < whole.effect_count ? statement.effects->name : NULL,
                    tie, term->label);
            ZI_CHECK(add_tied(self, &statement, tie));
        }
    }
    return ZIC_OK;
}

/* Reads the g of f(t | g), and leaves t as the argument. */
static zic_status read_groups(collector *self, const zi_node **argument, zi_levels *levels)
{
    zi_frame *frame = self->frame;
    const zi_node *bar = *argument, *last = bar->first->next;
    zi_expansion groups;
    ZI_CHECK(expand_plain(frame, last, &groups));
    if (bar->count != 2 || last->joiner != ZI_OP_BAR || groups.term_count != 1)
        return ZI_FRAME_FAIL(frame, last,
                             "one bar and one grouping, such as g or a:b, belong here");
    *argument = bar->first;
    return find_groups(self, &groups, groups.terms, levels);
}

static zic_status read_call(collector *self, const zi_node *call, zi_latent_factor *factor)
{
    zi_frame *frame = self->frame;
    const zi_term_syntax *syntax = zi_term_syntax_find(call->text);
    const zi_node *arguments[ZI_MOST_TERM_ARGUMENTS];
    *factor = (zi_latent_factor){call->text};
    ZI_CHECK(zi_frame_arguments(frame, call, syntax->arguments, syntax->required, arguments));
    if (zi_node_is_barred(arguments[0])) {
        if (!syntax->takes_groups)
            return ZI_FRAME_FAIL(frame, arguments[0],
                                 "%s() takes no groups; to replicate it, write %s(...):iid(groups)",
                                 call->text, call->text);
        ZI_CHECK(read_groups(self, &arguments[0], &factor->groups));
    }
    frame->in_trend = syntax->find_null_space != NULL;
    zic_status status = syntax->read(frame, arguments, factor);
    frame->in_trend = false;
    return status;
}

/* Makes an effect the slope of a covariate. */
static zic_status read_slope(zi_frame *frame, const zi_variable *covariate,
                             zi_latent_effect *effect)
{
    const zi_value *value;
    ZI_CHECK(zi_frame_value(frame, covariate->node, ZI_ROLE_FIXED, false, &value));
    if (value->levels.codes || value->width != 1)
        return ZI_FRAME_FAIL(frame, covariate->node,
                             "a field can be the slope of one column of numbers; for a field in "
                             "each level of a factor, write :iid(%s)",
                             covariate->label);
    effect->name = covariate->label;
    effect->values = (zi_vector){value->columns[0], 1};
    return ZIC_OK;
}

/* One call or the product of two, which may multiply a covariate. */
static zic_status add_calls(collector *self, const zi_expansion *expansion, const zi_product *term)
{
    zi_frame *frame = self->frame;
    zi_latent_effect effect = {self->part, "(Intercept)"};
    zi_latent_statement statement = {term->label, .effect_count = 1};
    zi_latent_factor *factors = statement.factors;
    for (int k = 0; k < term->order; k++) {
        const zi_variable *variable = &expansion->variables[term->variables[k]];
        ZI_CHECK(variable->kind == ZI_VARIABLE_PLAIN
                     ? read_slope(frame, variable, &effect)
                     : read_call(self, variable->node, &factors[statement.factor_count++]));
    }
    if (statement.factor_count == 2 && zi_term_syntax_find(factors[0].kind)->precedence >
                                           zi_term_syntax_find(factors[1].kind)->precedence) {
        zi_latent_factor second = factors[0];
        factors[0] = factors[1];
        factors[1] = second;
    }
    statement.effects = zi_pool_copy(frame->pool, &effect, 1, sizeof effect);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    const zi_term_syntax *syntax = zi_term_syntax_find(factors[0].kind);
    if (syntax->find_null_space)
        ZI_CHECK(syntax->find_null_space(frame, expansion, &statement));
    zi_design_add_null_space(self->design, &statement);
    return add_statement(self, &statement, NULL);
}

static zic_status add_term(collector *self, const zi_expansion *expansion, const zi_product *term)
{
    const zi_variable *first = &expansion->variables[term->variables[0]];
    int calls = 0, covariates = 0;
    for (int k = 0; k < term->order; k++) {
        calls += expansion->variables[term->variables[k]].kind == ZI_VARIABLE_LATENT;
        covariates += expansion->variables[term->variables[k]].kind == ZI_VARIABLE_PLAIN;
    }
    if (calls + covariates == term->order && calls >= 1 && calls <= 2 && covariates <= 1)
        return add_calls(self, expansion, term);
    if (term->order > 1)
        return ZI_FRAME_FAIL(
            self->frame, first->node,
            "`%s` has no meaning: offsets and latent terms take part in no "
            "interaction, but for a product such as car(area):ar1(t) or matern(x, y):depth",
            term->label);
    return first->kind == ZI_VARIABLE_GROUPED ? add_grouped(self, first) : ZIC_OK;
}

static zic_status add_any_smooth(collector *self, const zi_fixed_term *term)
{
    zi_latent_statement statement;
    ZI_CHECK(zi_frame_state_smooth(self->frame, self->part, term, &statement));
    return statement.label ? add_statement(self, &statement, NULL) : ZIC_OK;
}

zic_status zi_frame_latent(zi_frame *frame, zic_design *design)
{
    collector self = {frame, design, .tied_groups = {{frame->pool}}};
    for (; self.part < ZI_DESIGN_PARTS; self.part++) {
        const zi_frame_part *part = &frame->parts[self.part];
        for (int64_t t = 0; t < part->fixed_count; t++)
            ZI_CHECK(add_any_smooth(&self, &part->fixed[t]));
        for (int64_t t = part->fixed_count; t < part->expansion.term_count; t++)
            ZI_CHECK(add_term(&self, &part->expansion, &part->expansion.terms[t]));
    }
    design->latent = self.statements;
    design->latent_count = self.count;
    design->without_groups = self.without_groups;
    return ZIC_OK;
}
