/* The logistic function of a block, for *.isa.c files.
 *
 * One loop through the exponential, the division and the logarithm is a chain too long for the
 * processor to overlap with the next. Short loops over arrays in cache run twice as fast. */
#pragma once

#include "simd/vec.h"

/* p = 1 / (1 + exp(-x)) and q = 1 - p with their logarithms, each to full relative accuracy. */
typedef struct {
    vec p, q, log_p, log_q;
} vec_logistic;

/* Call vec_logistic_put for every vector, then zi_logistic_finish, then vec_logistic_get. */
typedef struct {
    VEC_BLOCK(x);
    VEC_BLOCK(small); /* exp(-|x|) */
    VEC_BLOCK(large); /* the larger of p and q */
    VEC_BLOCK(log_large);
} zi_logistic;

VEC_INLINE void vec_logistic_put(zi_logistic *block, int i, vec x)
{
    vec_store(block->x + i, x);
    vec_store(block->small + i, vec_chance_from_log(-vec_abs(x)).p);
}

#define zi_logistic_finish ZI_ISA(zi_logistic_finish)
void zi_logistic_finish(zi_logistic *block, int count);

/* Both steps, for an array. */
#define zi_logistic_of ZI_ISA(zi_logistic_of)
void zi_logistic_of(zi_logistic *block, int count, const double *x);

VEC_INLINE vec_logistic vec_logistic_get(const zi_logistic *block, int i)
{
    vec x = vec_load(block->x + i), log_large = vec_load(block->log_large + i);
    vec large = vec_load(block->large + i), rest = vec_load(block->small + i) * large;
    return (vec_logistic){.p = vec_select(x > 0, large, rest),
                          .q = vec_select(x > 0, rest, large),
                          .log_p = log_large + vec_at_most(x, 0),
                          .log_q = log_large - vec_at_least(x, 0)};
}
