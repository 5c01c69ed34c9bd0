/* How a formula states a kind of latent term that is written as a call, such as ar1(t | g). */
#pragma once

#include "data/formula/frame.h"

enum {
    ZI_MOST_TERM_ARGUMENTS = 8
};

typedef struct zi_term_syntax {
    /* The names of its arguments, which a call gives by position or by name, as in R. The first
     * `required` must be given. */
    const char *arguments[ZI_MOST_TERM_ARGUMENTS + 1];
    int required;

    /* Whether the first argument may be followed by `| groups`, which become factor->groups. */
    bool takes_groups;

    /* Whether it is the second factor of a product, in whichever order that is written. */
    bool goes_second;

    /* Evaluates the arguments, of which those not given are NULL, into the factor. */
    zic_status (*read)(zi_frame *frame, const zi_node *const *arguments, zi_latent_factor *factor);

    /* Adds to a part, by zi_design_part_append, the columns that span what the term leaves
     * unpenalised, so that they are estimated as fixed effects. Optional. */
    zic_status (*add_null_space)(zi_frame *frame, const zi_node *const *arguments,
                                 const zi_expansion *stated, zi_design_part *part);
} zi_term_syntax;

/* The syntax of the latent term that a function states, or NULL. The table of kinds defines this,
 * in terms/kinds.c. */
const zi_term_syntax *zi_term_syntax_find(const char *function);
