/* How a formula states a kind of latent term that is written as a call, such as ar1(t | g). */
#pragma once

#include "data/formula/frame.h"

enum {
    ZI_MOST_TERM_ARGUMENTS = 12
};

typedef struct zi_term_syntax {
    /* The names of its arguments, which a call gives by position or by name, as in R. The first
     * `required` must be given. */
    const char *arguments[ZI_MOST_TERM_ARGUMENTS + 1];
    int required;

    /* Whether the first argument may be followed by `| groups`, which become factor->groups. */
    bool takes_groups;

    /* Of a product's two factors, in whichever order they are written, the higher is the second. */
    int precedence;

    /* Evaluates the arguments, of which those not given are NULL, into the factor. */
    zic_status (*read)(zi_frame *frame, const zi_node *const *arguments, zi_latent_factor *factor);

    /* Sets the statement's null space, once its factors are read: what the first leaves unpenalised
     * and the part's fixed terms do not have already. Optional. */
    zic_status (*find_null_space)(zi_frame *frame, const zi_expansion *part,
                                  zi_latent_statement *statement);
} zi_term_syntax;

/* The syntax of the latent term that a function states, or NULL. The table of kinds defines this,
 * in terms/kinds.c. */
const zi_term_syntax *zi_term_syntax_find(const char *function);
