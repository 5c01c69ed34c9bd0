#include "data/formula/expansion.h"

#include "data/dictionary.h"
#include "data/formula/term_syntax.h"

#include <math.h>

/* Terms that cancel or repeat escape the limit on columns, so the work has a limit of its own. */
enum {
    MOST_STEPS = 100 * ZI_MAX_COLUMNS
};

/* Each term is the number of its variables' array in the expander's dictionary. */
typedef struct {
    int32_t *terms;
    int64_t count;
} list;

typedef struct {
    zi_pool *pool, scratch;
    const char *text;
    const zi_levels *dot;
    zi_dictionary labels, terms;
    zi_variable *variables;
    int32_t *marks, mark; /* a term is in the list at hand if it has the current mark */
    int64_t steps;
    bool intercept;
    zic_error **error;
} expander;

#define FAIL(self, node, ...) ZI_FAIL_AT((self)->text, (node)->position, (self)->error, __VA_ARGS__)

static zi_variable_kind kind_of_call(const zi_node *call)
{
    if (zi_node_is_call(call, "offset"))
        return ZI_VARIABLE_OFFSET;
    if (zi_node_is_call(call, "fe"))
        return ZI_VARIABLE_ABSORBED;
    return zi_term_syntax_find(call->text) ? ZI_VARIABLE_LATENT : ZI_VARIABLE_PLAIN;
}

static zi_product product_of(const expander *self, int32_t term)
{
    const zi_key *key = &self->terms.keys[term];
    return (zi_product){.order = (int)(key->length / sizeof(int32_t)),
                        .variables = (const int32_t *)(const void *)key->bytes};
}

static zic_status intern(expander *self, const int32_t *variables, int order, int32_t *term)
{
    int32_t known = self->terms.count;
    *term = zi_dictionary_add(&self->terms, variables, order * (int64_t)sizeof *variables);
    if (*term == known)
        self->marks = zi_pool_extend(&self->scratch, self->marks, known, sizeof *self->marks);
    return *term < 0 || self->marks == NULL ? ZI_OUT_OF_MEMORY(self->error) : ZIC_OK;
}

/* Makes a list the one at hand. */
static void open_list(expander *self, const list *terms)
{
    self->mark++;
    self->steps += terms->count / 64;
    for (int64_t t = 0; t < terms->count; t++)
        self->marks[terms->terms[t]] = self->mark;
}

static zic_status append(expander *self, const zi_node *node, list *terms, int32_t term)
{
    if (++self->steps > MOST_STEPS ||
        (terms->count >= ZI_MAX_COLUMNS && self->marks[term] != self->mark))
        return FAIL(self, node, "this expands to more than the limit of %d terms", ZI_MAX_COLUMNS);
    if (self->marks[term] == self->mark)
        return ZIC_OK;
    self->marks[term] = self->mark;
    terms->terms = zi_pool_extend(&self->scratch, terms->terms, terms->count, sizeof term);
    if (terms->terms == NULL)
        return ZI_OUT_OF_MEMORY(self->error);
    terms->terms[terms->count++] = term;
    return ZIC_OK;
}

static zic_status append_all(expander *self, const zi_node *node, list *terms, list others)
{
    for (int64_t t = 0; t < others.count; t++)
        ZI_CHECK(append(self, node, terms, others.terms[t]));
    return ZIC_OK;
}

/* The term with the variables of two. */
static zic_status unite(expander *self, const zi_node *node, int32_t left, int32_t right,
                        int32_t *term)
{
    zi_product a = product_of(self, left), b = product_of(self, right);
    int32_t merged[2 * ZI_HIGHEST_ORDER];
    int order = 0;
    for (int i = 0, j = 0; i < a.order || j < b.order; order++) {
        int32_t x = i < a.order ? a.variables[i] : INT32_MAX;
        int32_t y = j < b.order ? b.variables[j] : INT32_MAX;
        merged[order] = x < y ? x : y;
        i += x <= y;
        j += y <= x;
    }
    if (order > ZI_HIGHEST_ORDER)
        return FAIL(self, node, "this makes a term with more than the limit of %d variables",
                    ZI_HIGHEST_ORDER);
    return intern(self, merged, order, term);
}

static zic_status append_products(expander *self, const zi_node *node, list *terms, list left,
                                  list right)
{
    int32_t term;
    for (int64_t i = 0; i < left.count; i++)
        for (int64_t j = 0; j < right.count; j++) {
            ZI_CHECK(unite(self, node, left.terms[i], right.terms[j], &term));
            ZI_CHECK(append(self, node, terms, term));
        }
    return ZIC_OK;
}

/* left:right, left*right, left/right or left %in% right, which replaces `left`. */
static zic_status multiply(expander *self, const zi_node *node, list *left, list right)
{
    zi_operator op = node->joiner;
    list result = {0}, a = *left, b = right;
    open_list(self, &result);
    if (op == ZI_OP_TIMES || op == ZI_OP_DIVIDE)
        ZI_CHECK(append_all(self, node, &result, a));
    if (op == ZI_OP_TIMES)
        ZI_CHECK(append_all(self, node, &result, b));
    list *outer = op == ZI_OP_DIVIDE ? &a : op == ZI_OP_IN ? &b : NULL;
    int32_t whole = outer ? outer->terms[0] : 0;
    for (int64_t t = 1; outer && t < outer->count; t++)
        ZI_CHECK(unite(self, node, whole, outer->terms[t], &whole));
    if (outer)
        *outer = (list){&whole, 1};
    ZI_CHECK(append_products(self, node, &result, a, b));
    *left = result;
    return ZIC_OK;
}

static zic_status raise_terms(expander *self, const zi_node *power, list *terms)
{
    if (power->kind != ZI_NODE_NUMBER || power->number < 1 || power->number != rint(power->number))
        return FAIL(self, power, "a power of terms must be a whole number; for arithmetic use I()");
    const list base = *terms;
    for (int64_t k = 1, before = 0; (double)k < power->number && terms->count > before; k++) {
        list result = {0};
        before = terms->count;
        open_list(self, &result);
        ZI_CHECK(append_products(self, power, &result, base, *terms));
        *terms = result;
    }
    return ZIC_OK;
}

static zic_status append_variable(expander *self, const zi_node *node, list *terms)
{
    zi_variable variable = {node, zi_node_label(self->pool, node)};
    if (variable.label == NULL)
        return ZI_OUT_OF_MEMORY(self->error);
    if (node->kind == ZI_NODE_PARENTHESES)
        variable.kind = ZI_VARIABLE_GROUPED;
    if (node->kind == ZI_NODE_CALL)
        variable.kind = kind_of_call(node);
    int32_t known = self->labels.count, term;
    int32_t number = zi_dictionary_add_string(&self->labels, variable.label);
    if (number == known)
        self->variables = zi_pool_extend(self->pool, self->variables, known, sizeof variable);
    if (number < 0 || self->variables == NULL)
        return ZI_OUT_OF_MEMORY(self->error);
    if (number == known)
        self->variables[number] = variable;
    ZI_CHECK(intern(self, &number, 1, &term));
    return append(self, node, terms, term);
}

static zic_status expand_dot(expander *self, const zi_node *node, list *terms)
{
    if (self->dot == NULL)
        return FAIL(self, node, "a dot has no meaning here");
    zi_node *names = ZI_NEW(self->pool, zi_node, zi_min(self->dot->count, ZI_MAX_COLUMNS + 1));
    ZI_CHECK(ZI_POOL_STATUS(self->pool, self->error));
    for (int64_t k = 0; k < zi_min(self->dot->count, ZI_MAX_COLUMNS + 1); k++) {
        names[k] =
            (zi_node){ZI_NODE_NAME, .text = self->dot->labels[k], .position = node->position};
        ZI_CHECK(append_variable(self, &names[k], terms));
    }
    return ZIC_OK;
}

static zic_status expand(expander *self, const zi_node *node, bool negated, list *terms);

static zic_status expand_sum(expander *self, const zi_node *node, bool negated, list *terms)
{
    for (const zi_node *child = node->first; child; child = child->next) {
        bool removes = child->joiner == ZI_OP_MINUS;
        if (!removes && child->kind == ZI_NODE_NAME) {
            ZI_CHECK(append_variable(self, child, terms));
            continue;
        }
        list others;
        ZI_CHECK(expand(self, child, negated != removes, &others));
        list kept = *terms;
        if (removes) {
            open_list(self, &others);
            kept.count = 0;
            for (int64_t t = 0; t < terms->count; t++)
                if (self->marks[terms->terms[t]] != self->mark)
                    kept.terms[kept.count++] = terms->terms[t];
        }
        *terms = kept;
        open_list(self, terms);
        ZI_CHECK(append_all(self, child, terms, removes ? (list){0} : others));
    }
    return ZIC_OK;
}

static zic_status expand_product(expander *self, const zi_node *node, bool negated, list *terms)
{
    for (const zi_node *child = node->first; child; child = child->next) {
        if (child->joiner == ZI_OP_POWER)
            return raise_terms(self, child, terms);
        if (child->joiner == ZI_OP_MODULO || child->joiner == ZI_OP_QUOTIENT)
            return FAIL(self, node, "arithmetic must be inside I()");
        list others;
        ZI_CHECK(expand(self, child, negated, &others));
        if (others.count == 0)
            return FAIL(self, child, "this has no term to multiply; for arithmetic use I()");
        if (child == node->first)
            *terms = others;
        else
            ZI_CHECK(multiply(self, child, terms, others));
    }
    return ZIC_OK;
}

/* `negated` is true under an odd number of minus signs, where 1 removes the intercept. */
static zic_status expand(expander *self, const zi_node *node, bool negated, list *terms)
{
    *terms = (list){0};
    open_list(self, terms);
    if (node->kind == ZI_NODE_NUMBER) {
        if (node->number != 0 && node->number != 1)
            return FAIL(self, node, "only 0 and 1 are terms; for arithmetic use I()");
        self->intercept = (node->number == 1) != negated;
        return ZIC_OK;
    }
    if (node->kind == ZI_NODE_STRING)
        return FAIL(self, node, "a string is not a term; put an unusual name in `backquotes`");
    if (node->kind == ZI_NODE_DOT)
        return expand_dot(self, node, terms);
    if (node->kind == ZI_NODE_PARENTHESES && !zi_node_is_barred(node->first))
        return expand(self, node->first, negated, terms);
    if (node->kind != ZI_NODE_PREFIX && node->kind != ZI_NODE_CHAIN)
        return append_variable(self, node, terms);
    zi_operator op = (node->kind == ZI_NODE_CHAIN ? node->first->next : node->first)->joiner;
    if (op == ZI_OP_PLUS || op == ZI_OP_MINUS)
        return expand_sum(self, node, negated, terms);
    if (op > ZI_OP_MINUS)
        return expand_product(self, node, negated, terms);
    return FAIL(self, node, "a condition must be inside I()");
}

static zic_status finish(expander *self, list found, zi_expansion *expansion)
{
    zi_product *unsorted = ZI_NEW_RAW(&self->scratch, zi_product, found.count);
    zi_product *terms = ZI_NEW_RAW(self->pool, zi_product, found.count);
    if (unsorted == NULL || terms == NULL)
        return ZI_OUT_OF_MEMORY(self->error);
    int64_t next[ZI_HIGHEST_ORDER + 2] = {0};
    for (int64_t t = 0; t < found.count; t++) {
        zi_product term = product_of(self, found.terms[t]);
        term.fixed = true;
        for (int k = 0; k < term.order; k++) {
            const zi_variable *variable = &self->variables[term.variables[k]];
            term.label =
                k ? zi_pool_join(self->pool, term.label, ":", variable->label) : variable->label;
            term.fixed &= variable->kind == ZI_VARIABLE_PLAIN;
        }
        next[term.fixed ? term.order : ZI_HIGHEST_ORDER + 1]++;
        unsorted[t] = term;
    }
    for (int k = 1; k < ZI_LENGTH(next); k++)
        next[k] += next[k - 1];
    for (const zi_product *term = unsorted; term < unsorted + found.count; term++)
        terms[next[term->fixed ? term->order - 1 : ZI_HIGHEST_ORDER]++] = *term;
    *expansion =
        (zi_expansion){self->intercept, self->labels.count, found.count, self->variables, terms};
    return ZI_POOL_STATUS(self->pool, self->error);
}

zic_status zi_expand(zi_pool *pool, const char *text, const zi_node *node, const zi_levels *dot,
                     zi_expansion *expansion, zic_error **error)
{
    zic_status status;
    expander self = {pool,          .text = text, .dot = dot, .terms = {pool}, .intercept = true,
                     .error = error};
    self.labels.pool = &self.scratch;
    list terms;
    ZI_TRY(expand(&self, node, false, &terms));
    status = finish(&self, terms, expansion);
out:
    zi_pool_free(&self.scratch);
    return status;
}
