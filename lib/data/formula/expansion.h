/* The terms that one part of a formula stands for, by Wilkinson and Rogers's rules as R has them.
 */
#pragma once

#include "data/formula/syntax.h"

enum {
    ZI_HIGHEST_ORDER = 32 /* variables in one term */
};

typedef enum {
    ZI_VARIABLE_PLAIN,
    ZI_VARIABLE_OFFSET,
    ZI_VARIABLE_GROUPED,
    ZI_VARIABLE_ABSORBED,
    ZI_VARIABLE_LATENT /* a call that has a zi_term_syntax */
} zi_variable_kind;

typedef struct {
    const zi_node *node;
    const char *label;
    zi_variable_kind kind;
} zi_variable;

typedef struct {
    const char *label;
    int order;
    const int32_t *variables; /* ascending */
    bool fixed;               /* all its variables are plain */
} zi_product;

typedef struct {
    bool intercept;
    int64_t variable_count, term_count;
    const zi_variable *variables; /* in order of appearance, those of removed terms included */
    const zi_product *terms;      /* fixed ones by their order, then the others */
} zi_expansion;

/* Expands a node of the formula `text`. `dot` has the columns that a dot stands for as its labels,
 * and is NULL where a dot has no meaning. */
zic_status zi_expand(zi_pool *pool, const char *text, const zi_node *node, const zi_levels *dot,
                     zi_expansion *expansion, zic_error **error);

/* Whether each variable of `inner`, other than `ignored`, is in `outer`. */
static inline bool zi_product_is_within(const zi_product *inner, int32_t ignored,
                                        const zi_product *outer)
{
    for (int i = 0, j = 0; i < inner->order; i++) {
        int32_t variable = inner->variables[i];
        while (j < outer->order && outer->variables[j] < variable)
            j++;
        if (variable != ignored && (j == outer->order || outer->variables[j] != variable))
            return false;
    }
    return true;
}
