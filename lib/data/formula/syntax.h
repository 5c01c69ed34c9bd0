/* A formula as a tree, in R's grammar. */
#pragma once

#include "base/text.h"
#include "data/design.h"

enum {
    ZI_LONGEST_FORMULA = 1 << 20, /* bytes */
    ZI_DEEPEST_FORMULA = 64
};

typedef enum {
    ZI_OP_NONE,
    ZI_OP_BARS,
    ZI_OP_BAR,
    ZI_OP_AND,
    ZI_OP_EQUAL,
    ZI_OP_UNEQUAL,
    ZI_OP_AT_MOST,
    ZI_OP_AT_LEAST,
    ZI_OP_LESS,
    ZI_OP_GREATER,
    ZI_OP_NOT,
    ZI_OP_PLUS,
    ZI_OP_MINUS,
    ZI_OP_TIMES,
    ZI_OP_DIVIDE,
    ZI_OP_MODULO,
    ZI_OP_QUOTIENT,
    ZI_OP_IN,
    ZI_OP_COLON,
    ZI_OP_POWER,
    ZI_OPERATORS
} zi_operator;

typedef struct {
    const char *symbol;
    int precedence;
    bool spaced; /* when R prints it */
} zi_operator_form;

extern const zi_operator_form zi_operator_forms[ZI_OPERATORS];

typedef enum {
    ZI_NODE_NUMBER,
    ZI_NODE_STRING,
    ZI_NODE_NAME,
    ZI_NODE_DOT,
    ZI_NODE_CALL,
    ZI_NODE_PARENTHESES,
    ZI_NODE_PREFIX,
    ZI_NODE_CHAIN /* operands of one precedence, so that a long sum is not a deep tree */
} zi_node_kind;

typedef struct zi_node {
    zi_node_kind kind;
    zi_operator joiner;  /* the operator before it, in a chain or under a prefix */
    const char *text;    /* of a number, a string, a name or a function */
    const char *keyword; /* of a named argument */
    double number;
    int64_t position; /* in bytes */
    int64_t count;    /* of children */
    struct zi_node *first, *next;
} zi_node;

typedef struct {
    const char *text;
    const zi_node *response;               /* may be NULL */
    const zi_node *parts[ZI_DESIGN_PARTS]; /* NULL where not stated */
} zi_syntax;

/* The tree and a copy of the text live in `pool`. */
zic_status zi_syntax_parse(zi_pool *pool, const char *text, zi_syntax *syntax, zic_error **error);

/* Records a message that shows a position in the formula. */
__attribute__((format(printf, 4, 5))) void
zi_syntax_error(const char *text, int64_t position, zic_error **error, const char *format, ...);

#define ZI_FAIL_AT(text, position, error, ...)                                                     \
    (zi_syntax_error((text), (position), (error), __VA_ARGS__), (zic_status)ZIC_ERROR_FORMULA)

/* The node as R prints it, which parses back to the same tree. NULL if the pool has failed. */
const char *zi_node_label(zi_pool *pool, const zi_node *node);

/* The length of the name that `text` starts with, if it needs no backquotes. */
int64_t zi_name_length(const char *text);

/* Whether a node uses a column. */
bool zi_node_mentions(const zi_node *node, const char *name);

/* a, b and c as one string. NULL if the pool has failed, in which case they may be NULL too. */
const char *zi_pool_join(zi_pool *pool, const char *a, const char *b, const char *c);

static inline bool zi_node_is_call(const zi_node *node, const char *function)
{
    return node->kind == ZI_NODE_CALL && strcmp(node->text, function) == 0;
}

/* Whether a node is operands with | or || between them. */
static inline bool zi_node_is_barred(const zi_node *node)
{
    return node->kind == ZI_NODE_CHAIN &&
           (node->first->next->joiner == ZI_OP_BAR || node->first->next->joiner == ZI_OP_BARS);
}
