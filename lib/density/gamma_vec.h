/* Differences of the log-gamma function and its derivatives, for *.isa.c files. */
#pragma once

#include "density/family_vec.h"

/* x^k times the k-th derivative of a function at x. The scaling keeps every term in range. */
typedef struct {
    vec e[5];
} vec_scaled;

/* Stirling's series for lgamma(z) - (z - 1/2) log z + z - log(2 pi) / 2, with r = 1 / z and
 * z >= 8: z^k times its k-th derivative. The coefficients are B(2j) / (2j (2j - 1)). */
VEC_INLINE vec vec_stirling(vec r, int k)
{
    static const double c[] = {1. / 12,   -1. / 360,      1. / 1260, -1. / 1680,
                               1. / 1188, -691. / 360360, 1. / 156,  -3617. / 122400};
    vec r2 = r * r, sum = {0};
#pragma GCC unroll 8
    for (int j = 7; j >= 0; j--) {
        double n = 2 * j + 1;
        double factor =
            (k > 0 ? -n : 1) * (k > 1 ? -n - 1 : 1) * (k > 2 ? -n - 2 : 1) * (k > 3 ? -n - 3 : 1);
        sum = j == 7 ? vec_splat(c[j] * factor) : sum * r2 + c[j] * factor;
    }
    return sum * r;
}

/* The product z (z + 1) ... (z + 7) in e[0], and the derivatives of its logarithm scaled by powers
 * of x. Pairing the factors as w + j (7 - j), with w = z (z + 7), halves the divisions. */
VEC_INLINE vec_scaled vec_eight_factors(vec z, vec x, int order)
{
    static const double gap[] = {0, 6, 10, 12};
    vec w = z * (z + 7), product = vec_splat(1), s1 = {0}, s2 = {0}, s3 = {0}, s4 = {0};
#pragma GCC unroll 4
    for (int j = 0; j < 4; j++) {
        vec r = order >= 1 ? x / (w + gap[j]) : x, r2 = r * r;
        product *= w + gap[j];
        s1 += r;
        s2 += r2;
        s3 += r2 * r;
        s4 += r2 * r2;
    }
    vec slope = 2 * z + 7, square = slope * slope;
    return (vec_scaled){{product, slope * s1, 2 * x * s1 - square * s2,
                         slope * (2 * square * s3 - 6 * x * s2),
                         square * (24 * x * s3 - 6 * square * s4) - 12 * x * x * s2}};
}

/* lgamma(x + y) - lgamma(x) with derivatives up to order 4, for x > 0 and y >= 0. Differences are
 * formed before they can cancel, so the derivatives stay accurate as x grows. */
VEC_INLINE vec_scaled vec_log_rising_scaled(vec x, vec log_x, vec y, int order)
{
    vec_mask small = x < 8;
    vec a = vec_select(small, x + 8, x), b = a + y, ra = 1 / a, rb = 1 / b;
    vec log_ratio = vec_log1p(y * ra), u = x * ra, v = x * rb, u2 = u * u, v2 = v * v;
    /* The differences u^k - v^k. */
    vec g1 = u * y * rb, g2 = g1 * (u + v), g3 = g1 * (u2 + u * v + v2), g4 = g2 * (u2 + v2);
    vec_scaled f = {
        {(b - 0.5) * log_ratio - y + (vec_stirling(rb, 0) - vec_stirling(ra, 0)),
         x * log_ratio + 0.5 * g1 + (v * vec_stirling(rb, 1) - u * vec_stirling(ra, 1)),
         -x * g1 - 0.5 * g2 + (v2 * vec_stirling(rb, 2) - u2 * vec_stirling(ra, 2)),
         x * g2 + g3 + (v2 * v * vec_stirling(rb, 3) - u2 * u * vec_stirling(ra, 3)),
         -2 * x * g3 - 3 * g4 + (v2 * v2 * vec_stirling(rb, 4) - u2 * u2 * vec_stirling(ra, 4))}};
    if (!vec_any(small)) {
        f.e[0] += y * log_x;
        return f;
    }
    vec low = vec_select(small, x, vec_splat(1));
    vec_scaled from = vec_eight_factors(low, low, order);
    vec_scaled to = vec_eight_factors(low + vec_select(small, y, (vec){0}), low, order);
    f.e[0] += y * vec_log(a) + vec_log(from.e[0] / to.e[0]);
#pragma GCC unroll 4
    for (int k = 1; k <= 4; k++)
        f.e[k] += from.e[k] - to.e[k];
    return f;
}

/* The derivatives in log x, from the value and three scaled derivatives in x. */
VEC_INLINE vec_curve vec_curve_in_log(vec e0, vec e1, vec e2, vec e3)
{
    return (vec_curve){{e0, e1, e1 + e2, e1 + 3 * e2 + e3}};
}

/* lgamma(x + y) - lgamma(x), as a function of log x. */
VEC_INLINE vec_curve vec_log_rising(vec x, vec log_x, vec y, int order)
{
    vec_scaled f = vec_log_rising_scaled(x, log_x, y, order);
    return vec_curve_in_log(f.e[0], f.e[1], f.e[2], f.e[3]);
}

VEC_INLINE vec vec_log_factorial(vec y)
{
    return vec_log_rising(vec_splat(1), (vec){0}, y, 0).d[0];
}
