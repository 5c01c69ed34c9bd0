#include "data/formula/bases.h"
#include "data/formula/joint.h"
#include "data/formula/term_syntax.h"

typedef struct {
    zi_pool *pool;
    const char *source;
    zi_text text;
    zic_error **error;
} rewriter;

static void add_node(rewriter *self, const char *before, const zi_node *node, const char *after)
{
    const char *label = zi_node_label(self->pool, node);
    zi_text_add(&self->text, "%s%s%s", before, label ? label : "", after);
}

static bool is_field(const zi_node *node)
{
    return node->kind == ZI_NODE_CALL && zi_term_syntax_find(node->text);
}

static bool is_grouped(const zi_node *node)
{
    return node->kind == ZI_NODE_PARENTHESES && zi_node_is_barred(node->first);
}

/* Whether an interaction with `response` gives each response its own copy of a term. */
static bool is_plain(const zi_node *node)
{
    if (node->kind == ZI_NODE_DOT || zi_node_is_smooth(node) || is_field(node) ||
        is_grouped(node) || zi_node_is_call(node, "offset"))
        return false;
    for (const zi_node *child = node->first; child && node->kind != ZI_NODE_CALL;
         child = child->next)
        if (!is_plain(child))
            return false;
    return true;
}

static bool has_argument(const zi_node *call, const char *keyword)
{
    for (const zi_node *argument = call->first; argument; argument = argument->next)
        if (argument->keyword && strcmp(argument->keyword, keyword) == 0)
            return true;
    return false;
}

static zic_status add_sum(rewriter *self, const zi_node *sum);

/* (x | g) becomes (0 + response + response:x | g), whose effects are all correlated. */
static zic_status add_grouped(rewriter *self, const zi_node *bars)
{
    zi_text_add(&self->text, "(");
    ZI_CHECK(add_sum(self, bars->first));
    for (const zi_node *operand = bars->first->next; operand; operand = operand->next)
        add_node(self, operand->joiner == ZI_OP_BARS ? " || " : " | ", operand, "");
    zi_text_add(&self->text, ")");
    return ZIC_OK;
}

static zic_status add_term(rewriter *self, const zi_node *term)
{
    if (zi_node_is_call(term, "offset")) {
        add_node(self, "", term, "");
    } else if (zi_node_is_call(term, "shared") && term->count == 1) {
        add_node(self, "", term->first, "");
    } else if (is_grouped(term)) {
        return add_grouped(self, term->first);
    } else if (zi_node_is_smooth(term) && !has_argument(term, "by")) {
        const char *label = zi_node_label(self->pool, term);
        if (label)
            zi_text_add(&self->text, "%.*s, by = " ZI_RESPONSE_COLUMN ")", (int)strlen(label) - 1,
                        label);
    } else if (is_field(term) && !zi_node_is_smooth(term)) {
        add_node(self, "", term, ":iid(" ZI_RESPONSE_COLUMN ")");
    } else if (is_plain(term)) {
        add_node(self, ZI_RESPONSE_COLUMN ":(", term, ")");
    } else {
        return ZI_FAIL_AT(
            self->source, term->position, self->error,
            "this term cannot be given to each response; write the formula out in terms of "
            "`response`, or put the term in shared() to give all responses one");
    }
    return ZIC_OK;
}

/* Each response has its own intercept, unless the sum has none. */
static zic_status add_sum(rewriter *self, const zi_node *sum)
{
    bool is_sum = sum->kind == ZI_NODE_CHAIN && (sum->first->next->joiner == ZI_OP_PLUS ||
                                                 sum->first->next->joiner == ZI_OP_MINUS);
    const zi_node *first = is_sum ? sum->first : sum, *end = is_sum ? NULL : sum->next;
    bool intercept = true;
    zi_text_add(&self->text, "0");
    for (int stage = 0; stage < 2; stage++) {
        for (const zi_node *term = first; term != end; term = term->next) {
            bool negated = term->kind == ZI_NODE_PREFIX && term->first->joiner == ZI_OP_MINUS;
            bool removed = negated != (term != first && term->joiner == ZI_OP_MINUS);
            const zi_node *bare = negated ? term->first : term;
            if (bare->kind == ZI_NODE_NUMBER) {
                intercept = (bare->number == 0) == removed;
            } else if (stage == 1) {
                zi_text_add(&self->text, removed ? " - " : " + ");
                ZI_CHECK(add_term(self, bare));
            }
        }
        if (stage == 0 && intercept)
            zi_text_add(&self->text, " + " ZI_RESPONSE_COLUMN);
    }
    return ZIC_OK;
}

static zic_status check_responses(const zi_syntax *syntax, zic_error **error)
{
    const zi_node *call = syntax->response;
    if (call->count < 2)
        return ZI_FAIL_AT(syntax->text, call->position, error,
                          "mvbind() needs two or more responses");
    for (const zi_node *node = call->first; node; node = node->next) {
        bool fresh = node->kind == ZI_NODE_NAME && node->keyword == NULL;
        for (const zi_node *other = call->first; fresh && other != node; other = other->next)
            fresh = strcmp(other->text, node->text) != 0;
        if (!fresh)
            return ZI_FAIL_AT(syntax->text, node->position, error,
                              "mvbind() takes the names of different columns");
        for (int part = 0; part < ZI_DESIGN_PARTS && syntax->parts[part]; part++)
            if (zi_node_mentions(syntax->parts[part], node->text))
                return ZI_FAIL_AT(syntax->text, node->position, error,
                                  "the response cannot be a term too");
    }
    return ZIC_OK;
}

zic_status zi_joint_rewrite(zi_pool *pool, zi_syntax *syntax, zic_error **error)
{
    ZI_CHECK(check_responses(syntax, error));
    zic_status status;
    rewriter self = {pool, syntax->text, .error = error};
    bool written_out = false;
    for (int part = 0; part < ZI_DESIGN_PARTS && syntax->parts[part]; part++)
        written_out |= zi_node_mentions(syntax->parts[part], ZI_RESPONSE_COLUMN);
    add_node(&self, "", syntax->response, " ~ ");
    for (int part = 0; part < ZI_DESIGN_PARTS && syntax->parts[part]; part++) {
        zi_text_add(&self.text, part > 0 ? " | " : "");
        if (written_out)
            add_node(&self, "", syntax->parts[part], "");
        else
            ZI_TRY(add_sum(&self, syntax->parts[part]));
    }
    /* Each response has its own dispersion. A zero part that is written only to reach the next is
     * then taken away again, so that it keeps its default. */
    bool has_zero_part = syntax->parts[ZIC_PART_ZERO] != NULL;
    if (syntax->parts[ZIC_PART_DISPERSION] == NULL)
        zi_text_add(&self.text, "%s | 0 + " ZI_RESPONSE_COLUMN, has_zero_part ? "" : " | 1");
    pool->failed |= self.text.failed;
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    *syntax = (zi_syntax){0};
    ZI_TRY(zi_syntax_parse(pool, self.text.data, syntax, error));
    if (!has_zero_part)
        syntax->parts[ZIC_PART_ZERO] = NULL;
out:
    zi_text_free(&self.text);
    return status;
}
