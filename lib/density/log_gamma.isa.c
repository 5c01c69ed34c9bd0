/* Stirling's series from 8 on, and a product of eight factors to get there. Differences are formed
 * before they can cancel, so the derivatives stay accurate as x grows. */
#include "density/log_gamma_vec.h"

typedef struct {
    vec e[5];
} vec_scaled;

/* Stirling's series for lgamma(z) - (z - 1/2) log z + z - log(2 pi) / 2, with r = 1 / z and
 * z >= 8: z^k times its k-th derivative. The coefficients are B(2j) / (2j (2j - 1)). */
VEC_INLINE vec stirling(vec r, int k)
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
VEC_INLINE vec_scaled eight_factors(vec z, vec x, int order)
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

VEC_INLINE vec shifted(vec x)
{
    return vec_select(x < 8, x + 8, x);
}

/* The difference from a = shifted(x) to b = a + y, less y log a. */
VEC_INLINE void set_series(int order, zi_rising *block, int count, const double *counts)
{
    VEC_BLOCK(from);
    VEC_BLOCK(to);
    FOR_LANES(i, count)
    {
        vec a = shifted(vec_load(block->x + i)), y = vec_load(counts + i);
        vec_store(from + i, 1 / a);
        vec_store(to + i, 1 / (a + y));
    }
    FOR_LANES(i, count)
    vec_store(block->e[0] + i, vec_log1p(vec_load(counts + i) * vec_load(from + i)));
    FOR_LANES(i, count)
    {
        vec x = vec_load(block->x + i), y = vec_load(counts + i),
            log_ratio = vec_load(block->e[0] + i);
        vec ra = vec_load(from + i), rb = vec_load(to + i), u = x * ra, v = x * rb, u2 = u * u,
            v2 = v * v;
        /* The differences u^k - v^k. */
        vec g1 = u * y * rb, g2 = g1 * (u + v), g3 = g1 * (u2 + u * v + v2), g4 = g2 * (u2 + v2);
        vec_scaled f = {
            {(shifted(x) + y - 0.5) * log_ratio - y + (stirling(rb, 0) - stirling(ra, 0)),
             x * log_ratio + 0.5 * g1 + (v * stirling(rb, 1) - u * stirling(ra, 1)),
             -x * g1 - 0.5 * g2 + (v2 * stirling(rb, 2) - u2 * stirling(ra, 2)),
             x * g2 + g3 + (v2 * v * stirling(rb, 3) - u2 * u * stirling(ra, 3)),
             -2 * x * g3 - 3 * g4 + (v2 * v2 * stirling(rb, 4) - u2 * u2 * stirling(ra, 4))}};
        for (int k = 0; k <= order; k++)
            vec_store(block->e[k] + i, f.e[k]);
    }
}

/* Undoes the shift of the rows that had one. */
VEC_INLINE void add_factors(int order, zi_rising *block, int count, const double *counts)
{
    VEC_BLOCK(ratio);
    FOR_LANES(i, count)
    {
        vec x = vec_load(block->x + i), low = vec_select(x < 8, x, vec_splat(1));
        vec_scaled from = eight_factors(low, low, order);
        vec_scaled to =
            eight_factors(low + vec_select(x < 8, vec_load(counts + i), (vec){0}), low, order);
        vec_store(ratio + i, from.e[0] / to.e[0]);
        for (int k = 1; k <= order; k++)
            vec_store(block->e[k] + i, vec_load(block->e[k] + i) + (from.e[k] - to.e[k]));
    }
    FOR_LANES(i, count)
    vec_store(block->e[0] + i, vec_load(block->e[0] + i) + vec_log(vec_load(ratio + i)));
}

VEC_INLINE void log_rising(int order, zi_rising *block, int count, const double *y)
{
    set_series(order, block, count, y);
    vec_mask small = {0};
    FOR_LANES(i, count)
    {
        vec x = vec_load(block->x + i), a = shifted(x);
        small |= x < 8;
        vec_store(block->e[0] + i,
                  vec_load(block->e[0] + i) + vec_load(y + i) * vec_log_normal(a, a, false));
    }
    if (vec_any(small))
        add_factors(order, block, count, y);
}

void zi_log_rising(zi_rising *block, int count, int order, const double *y)
{
    if (order == 4)
        log_rising(4, block, count, y);
    else
        VEC_WITH_ORDER(log_rising, order, block, count, y);
}

/* (z - 1/2) log z - z, and its derivatives scaled by powers of x. */
VEC_INLINE vec_scaled leading_terms(vec z, vec x)
{
    vec log_z = vec_log(z), v = x / z;
    return (vec_scaled){
        {(z - 0.5) * log_z - z, x * log_z - v / 2, v * (x + v / 2), -v * v * (x + v)}};
}

vec_curve zi_stirling_curve(vec x, int order)
{
    vec r = 1 / shifted(x), v = x * r, e[4] = {stirling(r, 0)};
    if (order >= 1) {
        e[1] = v * stirling(r, 1);
        e[2] = v * v * stirling(r, 2);
        e[3] = v * v * v * stirling(r, 3);
    }
    if (vec_any(x < 8)) {
        vec low = vec_at_most(x, 8);
        vec_scaled from = leading_terms(low, low), to = leading_terms(low + 8, low);
        vec_scaled factors = order >= 1 ? eight_factors(low, low, 3) : eight_factors(low, low, 0);
        factors.e[0] = vec_log(factors.e[0]);
        for (int k = 0; k < 4; k++)
            e[k] += vec_select(x < 8, to.e[k] - from.e[k] - factors.e[k], (vec){0});
    }
    return (vec_curve){{e[0], e[1], e[1] + e[2], e[1] + 3 * e[2] + e[3]}};
}

void zi_factorial_terms(const zi_rows *rows, int order, zi_curve *terms)
{
    static const double factorial[] = {1, 1, 2, 6, 24, 120, 720, 5040};
    FOR_LANES(i, rows->count)
    {
        vec y = vec_load(rows->y + i), z = vec_at_least(y, 1);
        for (int k = 3; k < 8; k++)
            z = vec_select(y == k, vec_splat(factorial[k]), z);
        vec_store(terms->at[0] + i, vec_log_normal(z, z, false));
    }
    FOR_LANES(i, rows->count)
    {
        vec y = vec_load(rows->y + i), log_z = vec_load(terms->at[0] + i);
        vec series =
            (y + 0.5) * log_z - y + (VEC_HALF_LOG_2PI + stirling(1 / vec_at_least(y, 8), 0));
        vec_curve_store(terms, i, order, (vec_curve){{-vec_select(y < 8, log_z, series)}});
    }
}
