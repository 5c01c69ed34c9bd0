/* The exact information of many coordinates, from a few differences of the gradient.
 *
 * With L L' the rough information, the exact one is L (I + C) L'. The determinant that the rough
 * one ignores changes little for each of many coefficients, so C is nearly a multiple of I but for
 * a few directions, such as the variances'. Lanczos's iteration finds those, and goes on until a
 * fresh start shows that nothing else of note is left. At worst that takes every direction. */
#pragma once

#include "optimise/objective.h"

/* How far apart the gradient is taken, in standard errors and at most in a working coordinate; and
 * within how many standard errors of that point the result is used again. */
typedef struct {
    double step, longest_step, reach;
} zi_spacing;

/* Makes an objective like `inner`, whose information is corrected in the `count` coordinates that
 * are `chosen`. It borrows those, and the caller checks the pool. */
zi_objective zi_probed_objective(zi_pool *pool, const zi_objective *inner, int64_t count,
                                 const int64_t *chosen, zi_spacing spacing);
