/* Differences of the log-gamma function and its derivatives, for *.isa.c files. */
#pragma once

#include "density/family_vec.h"

/* The rising factorial's logarithm, lgamma(x + y) - lgamma(x), for x > 0 and y >= 0. */
typedef struct {
    VEC_BLOCK(x);
    /* x^k times the k-th derivative in x. The scaling keeps every term in range. */
    double e[5][ZI_STRIDE];
} zi_rising;

/* Fills the scaled derivatives up to `order`, at most 4, once the caller has filled x. */
#define zi_log_rising ZI_ISA(zi_log_rising)
void zi_log_rising(zi_rising *block, int count, int order, const double *y);

/* The k-th scaled derivative and the next `order`, as derivatives in log x. */
VEC_INLINE vec_curve vec_rising_get(const zi_rising *block, int i, int k, int order)
{
    vec e[4] = {0};
    for (int j = 0; j < 4; j++)
        if (j <= order)
            e[j] = vec_load(block->e[k + j] + i);
    return (vec_curve){{e[0], e[1], e[1] + e[2], e[1] + 3 * e[2] + e[3]}};
}

/* Stirling's error, lgamma(x) - (x - 1/2) log x + x - log(2 pi) / 2, for x > 0, with its
 * derivatives in log x up to `order`. */
#define zi_stirling_curve ZI_ISA(zi_stirling_curve)
vec_curve zi_stirling_curve(vec x, int order);
