/* The table of every family under every zero mechanism. */
#pragma once

#include "density/kernel.h"

#include <stdbool.h>

/* Whether the family is one of the counts' whose probabilities and tails have closed forms. */
static inline bool is_closed_form(const zi_response_distribution *law)
{
    return law->family <= ZIC_FAMILY_POISSON_SHANKER;
}

/* Steps through the laws, from an index that starts at 0, with the logit link. Hurdles come at 0
 * and at 2. False after the last. */
bool next_any_law(int *index, zi_response_distribution *law);

/* The same for the closed forms, on which long tests are affordable. */
bool next_law(int *index, zi_response_distribution *law);

/* The next of the closed forms, starting again after the last. */
zi_response_distribution next_law_in_turn(int *index);

zi_kernel kernel_of(const zi_response_distribution *law, int isa);

/* Fails the test, naming the law, unless `actual` is within `tolerance` of `expected`. */
void assert_law_near(const zi_response_distribution *law, const char *what, double actual,
                     double expected, double tolerance);
