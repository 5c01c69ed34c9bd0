/* Parses a formula by precedence climbing. */
#include "data/formula/syntax.h"

#include "data/number.h"

#include <math.h>

enum {
    LOOSEST = 1,
    SIGN_PRECEDENCE = 9
};

/* A symbol comes before those that it starts with. */
const zi_operator_form zi_operator_forms[ZI_OPERATORS] = {[ZI_OP_NONE] = {"", 0},
                                                          [ZI_OP_BARS] = {"||", LOOSEST, true},
                                                          [ZI_OP_BAR] = {"|", LOOSEST, true},
                                                          [ZI_OP_AND] = {"&", 2, true},
                                                          [ZI_OP_EQUAL] = {"==", 4, true},
                                                          [ZI_OP_UNEQUAL] = {"!=", 4, true},
                                                          [ZI_OP_AT_MOST] = {"<=", 4, true},
                                                          [ZI_OP_AT_LEAST] = {">=", 4, true},
                                                          [ZI_OP_LESS] = {"<", 4, true},
                                                          [ZI_OP_GREATER] = {">", 4, true},
                                                          [ZI_OP_NOT] = {"!", 3},
                                                          [ZI_OP_PLUS] = {"+", 5, true},
                                                          [ZI_OP_MINUS] = {"-", 5, true},
                                                          [ZI_OP_TIMES] = {"*", 6, true},
                                                          [ZI_OP_DIVIDE] = {"/", 6},
                                                          [ZI_OP_MODULO] = {"%%", 7},
                                                          [ZI_OP_QUOTIENT] = {"%/%", 7},
                                                          [ZI_OP_IN] = {"%in%", 7, true},
                                                          [ZI_OP_COLON] = {":", 8},
                                                          [ZI_OP_POWER] = {"^", 10}};

typedef struct {
    zi_pool *pool;
    const char *text, *at;
    int depth;
    zic_error **error;
} parser;

#define FAIL(self, where, ...)                                                                     \
    ZI_FAIL_AT((self)->text, (where) - (self)->text, (self)->error, __VA_ARGS__)

static char peek(parser *self)
{
    while (*self->at == ' ' || (*self->at >= '\t' && *self->at <= '\r') ||
           (self->at[0] == '\xC2' && self->at[1] == '\xA0'))
        self->at += *self->at == '\xC2' ? 2 : 1;
    return *self->at;
}

static zi_operator peek_operator(parser *self)
{
    char first = peek(self);
    for (zi_operator op = ZI_OP_NONE + 1; op < ZI_OPERATORS; op++) {
        const char *symbol = zi_operator_forms[op].symbol;
        if (*symbol == first && strncmp(self->at, symbol, strlen(symbol)) == 0)
            return op;
    }
    return ZI_OP_NONE;
}

static zic_status new_node(parser *self, zi_node_kind kind, zi_node **node)
{
    *node = ZI_NEW(self->pool, zi_node, 1);
    if (*node == NULL)
        return ZI_OUT_OF_MEMORY(self->error);
    (*node)->kind = kind;
    (*node)->position = self->at - self->text;
    return ZIC_OK;
}

static zic_status take_text(parser *self, int64_t length, zi_node *node)
{
    char *copy = zi_pool_copy(self->pool, self->at, length + 1, 1);
    if (copy == NULL)
        return ZI_OUT_OF_MEMORY(self->error);
    copy[length] = 0;
    node->text = copy;
    self->at += length;
    return ZIC_OK;
}

/* A backslash makes the next character literal. */
static zic_status take_quoted(parser *self, zi_node *node)
{
    const char *open = self->at, *close = open + 1;
    for (; *close != *open; close += 1 + (*close == '\\' && close[1]))
        if (*close == 0)
            return FAIL(self, open, "this %c is never closed", *open);
    char *copy = ZI_NEW(self->pool, char, close - open);
    if (copy == NULL)
        return ZI_OUT_OF_MEMORY(self->error);
    node->text = copy;
    for (const char *at = open + 1; at < close; at++) {
        at += *at == '\\';
        *copy++ = *at;
    }
    self->at = close + 1;
    return ZIC_OK;
}

static zic_status take_number(parser *self, zi_node *node)
{
    const char *begin = self->at, *end = begin + strspn(begin, "0123456789.");
    if ((*end | 0x20) == 'e' && zi_is_digit(end[1 + (end[1] == '-' || end[1] == '+')]))
        end += 2 + strspn(end + 2, "0123456789");
    ZI_CHECK(take_text(self, end - begin, node));
    self->at += *end == 'L';
    if (!zi_number_parse(node->text, '.', &node->number) || zi_name_length(self->at) > 0 ||
        *self->at == '_')
        return FAIL(self, begin, "this is not a number; put an unusual name in `backquotes`");
    return ZIC_OK;
}

static zic_status refuse_next(parser *self, const char *expected)
{
    char next = peek(self);
    if (next == 0)
        return FAIL(self, self->at, "the formula ends where %s should follow", expected);
    bool word = zi_name_length(self->at) > 0 || zi_is_digit(next);
    return FAIL(self, self->at, "%s should come here%s", expected,
                word ? "; put a name that has spaces in `backquotes`" : "");
}

static zic_status parse_from(parser *self, int precedence, zi_node **node);

static zic_status parse_nested(parser *self, int precedence, zi_node **node)
{
    if (++self->depth > ZI_DEEPEST_FORMULA)
        return FAIL(self, self->at, "the formula nests deeper than the limit of %d",
                    ZI_DEEPEST_FORMULA);
    ZI_CHECK(parse_from(self, precedence, node));
    self->depth--;
    return ZIC_OK;
}

static zic_status close_parenthesis(parser *self, const char *open)
{
    if (peek(self) == 0)
        return FAIL(self, open, "this ( is never closed");
    if (*self->at != ')')
        return refuse_next(self, "an operator or )");
    self->at++;
    return ZIC_OK;
}

/* Words that name no column: the contrasts in C(f, sum), and Inf among the breaks of cut(). */
static void mark_literals(const zi_node *call, zi_node *node)
{
    bool is_infinity = node->kind == ZI_NODE_NAME && strcmp(node->text, "Inf") == 0;
    if (zi_node_is_call(call, "cut") ? is_infinity : node->kind == ZI_NODE_NAME) {
        node->kind = ZI_NODE_NUMBER;
        node->number = is_infinity ? INFINITY : NAN;
    }
    for (zi_node *child = node->first; child; child = child->next)
        mark_literals(call, child);
}

static zic_status parse_arguments(parser *self, zi_node *call)
{
    const char *open = self->at++;
    call->kind = ZI_NODE_CALL;
    bool more = peek(self) != ')';
    for (zi_node **last = &call->first; more; last = &(*last)->next, call->count++) {
        ZI_CHECK(parse_nested(self, LOOSEST, last));
        if ((*last)->kind == ZI_NODE_NAME && peek(self) == '=') {
            const char *keyword = (*last)->text;
            self->at++;
            ZI_CHECK(parse_nested(self, LOOSEST, last));
            (*last)->keyword = keyword;
        }
        if (call->count > 0 && (zi_node_is_call(call, "C") || zi_node_is_call(call, "cut")))
            mark_literals(call, *last);
        more = peek(self) == ',';
        self->at += more;
    }
    return close_parenthesis(self, open);
}

static zic_status parse_word(parser *self, zi_node *node)
{
    int64_t length = zi_name_length(self->at);
    if (length == 0)
        return refuse_next(self, "a name, a number or (");
    ZI_CHECK(take_text(self, length, node));
    node->number = strcmp(node->text, "TRUE") == 0;
    if (node->number != 0 || strcmp(node->text, "FALSE") == 0)
        node->kind = ZI_NODE_NUMBER;
    else if (strcmp(node->text, ".") == 0)
        node->kind = ZI_NODE_DOT;
    else if (peek(self) == '(')
        return parse_arguments(self, node);
    return ZIC_OK;
}

static zic_status parse_operand(parser *self, zi_node **operand)
{
    zi_operator op = peek_operator(self);
    const char *begin = self->at;
    ZI_CHECK(new_node(self, ZI_NODE_NAME, operand));
    zi_node *node = *operand;
    if (op == ZI_OP_PLUS || op == ZI_OP_MINUS || op == ZI_OP_NOT || *begin == '(') {
        self->at++;
        node->kind = op ? ZI_NODE_PREFIX : ZI_NODE_PARENTHESES;
        node->count = 1;
        int precedence = op == ZI_OP_NOT ? zi_operator_forms[op].precedence : SIGN_PRECEDENCE;
        ZI_CHECK(parse_nested(self, op ? precedence : LOOSEST, &node->first));
        node->first->joiner = op;
        return op ? ZIC_OK : close_parenthesis(self, begin);
    }
    if (*begin == '`' || *begin == '"' || *begin == '\'') {
        node->kind = *begin == '`' ? ZI_NODE_NAME : ZI_NODE_STRING;
        return take_quoted(self, node);
    }
    if (zi_is_digit(begin[*begin == '.'])) {
        node->kind = ZI_NODE_NUMBER;
        return take_number(self, node);
    }
    return parse_word(self, node);
}

/* Parses operands joined by operators of at least a precedence. */
static zic_status parse_from(parser *self, int precedence, zi_node **node)
{
    ZI_CHECK(parse_operand(self, node));
    zi_node *last = NULL;
    for (;;) {
        zi_operator op = peek_operator(self);
        int own = zi_operator_forms[op].precedence;
        if (own < precedence || op == ZI_OP_NOT)
            return ZIC_OK;
        if (last == NULL || zi_operator_forms[last->joiner].precedence != own) {
            last = *node;
            ZI_CHECK(new_node(self, ZI_NODE_CHAIN, node));
            **node =
                (zi_node){ZI_NODE_CHAIN, .position = last->position, .count = 1, .first = last};
        }
        self->at += strlen(zi_operator_forms[op].symbol);
        ZI_CHECK(op == ZI_OP_POWER ? parse_nested(self, own, &last->next)
                                   : parse_from(self, own + 1, &last->next));
        last = last->next;
        last->joiner = op;
        (*node)->count++;
    }
}

static zic_status parse_sides(parser *self, zi_syntax *syntax)
{
    zi_node *node = NULL;
    if (peek(self) != '~')
        ZI_CHECK(parse_from(self, LOOSEST + 1, &node));
    syntax->response = node;
    if (peek(self) != '~')
        return refuse_next(self, "the ~ of `response ~ terms`");
    for (int part = 0; part == 0 || peek(self) == '|'; part++) {
        if (part == ZI_DESIGN_PARTS)
            return FAIL(self, self->at,
                        "a formula has at most three parts: count | zero | dispersion");
        self->at++;
        ZI_CHECK(parse_from(self, LOOSEST + 1, &node));
        syntax->parts[part] = node;
    }
    if (peek(self) == ')')
        return FAIL(self, self->at, "this ) closes nothing");
    return *self->at ? refuse_next(self, "an operator such as +") : ZIC_OK;
}

zic_status zi_syntax_parse(zi_pool *pool, const char *text, zi_syntax *syntax, zic_error **error)
{
    if (strnlen(text, ZI_LONGEST_FORMULA + 1) > ZI_LONGEST_FORMULA)
        return ZI_FAIL(error, ZIC_ERROR_FORMULA, "the formula is longer than the limit of %d MiB",
                       ZI_LONGEST_FORMULA >> 20);
    if (!zi_is_utf8(text))
        return ZI_FAIL(error, ZIC_ERROR_FORMULA, "the formula is not UTF-8");
    *syntax = (zi_syntax){zi_pool_string(pool, text)};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    return parse_sides(&(parser){pool, text, text, 0, error}, syntax);
}
