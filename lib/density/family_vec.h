/* Vector pieces that families share, for *.isa.c files. */
#pragma once

#include "base/vec.h"
#include "density/family.h"

#define VEC_HALF_LOG_2PI 0.91893853320467274178

/* A function of one variable at one vector of points: its value and three derivatives. */
typedef struct {
    vec d[4];
} vec_curve;

VEC_INLINE void vec_curve_store(zi_curve *curve, int i, int order, vec_curve value)
{
    for (int k = 0; k < 4; k++)
        if (k <= order)
            vec_store(curve->at[k] + i, value.d[k]);
}

/* log(1 + exp(x)). */
VEC_INLINE vec_curve vec_softplus(vec x)
{
    vec_logistic s = vec_logistic_at(x);
    return (vec_curve){{-s.log_q, s.p, s.p * s.q, s.p * s.q * (s.q - s.p)}};
}

VEC_INLINE vec vec_log_theta(const zi_rows *rows, int i)
{
    if (rows->table)
        return vec_splat(rows->table->log_theta);
    return vec_at_least(
        vec_at_most(vec_load(rows->predictor[ZI_DISPERSION] + i), ZI_DISPERSION_LIMIT),
        -ZI_DISPERSION_LIMIT);
}

VEC_INLINE vec vec_theta(const zi_rows *rows, int i)
{
    return rows->table ? vec_splat(rows->table->theta) : vec_exp(vec_log_theta(rows, i));
}

/* Stirling's series: lgamma(x) - (x - 1/2) log x + x - log(2 pi) / 2, and its derivatives, for
 * r = 1 / x and x >= 8. Its coefficients are B(2k) / (2k (2k - 1)). */
VEC_INLINE vec_curve vec_stirling(vec r, int order)
{
    static const double c[] = {1. / 12,   -1. / 360,      1. / 1260, -1. / 1680,
                               1. / 1188, -691. / 360360, 1. / 156,  -3617. / 122400};
    vec r2 = r * r;
    vec_curve s = {0};
#pragma GCC unroll 8
    for (int k = 7; k >= 0; k--) {
        double power = 2 * k + 1;
        s.d[0] = s.d[0] * r2 + c[k];
        if (order >= 1)
            s.d[1] = s.d[1] * r2 - c[k] * power;
        if (order >= 2)
            s.d[2] = s.d[2] * r2 + c[k] * power * (power + 1);
        if (order >= 3)
            s.d[3] = s.d[3] * r2 - c[k] * power * (power + 1) * (power + 2);
    }
    return (vec_curve){{s.d[0] * r, s.d[1] * r2, s.d[2] * r2 * r, s.d[3] * r2 * r2}};
}

/* The product x (x + 1) ... (x + 7) in d[0], and the derivatives of its logarithm. Pairing the
 * factors as w + j (7 - j), with w = x (x + 7), halves the divisions. */
VEC_INLINE vec_curve vec_eight_factors(vec x, int order)
{
    static const double gap[] = {0, 6, 10, 12};
    vec w = x * (x + 7), slope = 2 * x + 7, product = vec_splat(1), s1 = {0}, s2 = {0}, s3 = {0};
    for (int j = 0; j < 4; j++) {
        product *= w + gap[j];
        if (order >= 1) {
            vec r = 1 / (w + gap[j]);
            s1 += r;
            s2 += r * r;
            s3 += r * r * r;
        }
    }
    return (vec_curve){{product, slope * s1, 2 * s1 - slope * slope * s2,
                        slope * (2 * slope * slope * s3 - 6 * s2)}};
}

/* lgamma(x + y) - lgamma(x) and its derivatives in x, for x > 0 and y >= 0. Differences are formed
 * before they can cancel, so each keeps its relative accuracy as x grows. */
VEC_INLINE vec_curve vec_log_rising(vec x, vec y, int order)
{
    vec_mask small = x < 8;
    vec a = vec_select(small, x + 8, x), b = a + y, ra = 1 / a, rb = 1 / b;
    vec log_ratio = vec_log1p(y * ra), gap = y * ra * rb; /* gap = 1/a - 1/b */
    vec_curve sa = vec_stirling(ra, order), sb = vec_stirling(rb, order);
    vec gap2 = gap * (ra + rb), gap3 = gap * (ra * ra + ra * rb + rb * rb);
    vec_curve result = {{(b - 0.5) * log_ratio + y * (vec_log(a) - 1) + (sb.d[0] - sa.d[0]),
                         log_ratio + 0.5 * gap + (sb.d[1] - sa.d[1]),
                         -gap - 0.5 * gap2 + (sb.d[2] - sa.d[2]),
                         gap2 + gap3 + (sb.d[3] - sa.d[3])}};
    if (vec_any(small)) {
        vec low = vec_select(small, x, vec_splat(1));
        vec_curve from = vec_eight_factors(low, order);
        vec_curve to = vec_eight_factors(low + vec_select(small, y, (vec){0}), order);
        result.d[0] += vec_log(from.d[0] / to.d[0]);
        for (int k = 1; k < 4; k++)
            result.d[k] += from.d[k] - to.d[k];
    }
    return result;
}

VEC_INLINE vec vec_log_factorial(vec y)
{
    return vec_log_rising(vec_splat(1), y, 0).d[0];
}

/* The derivatives of f in log x, from those in x. */
VEC_INLINE vec_curve vec_curve_in_log(vec_curve f, vec x)
{
    vec d1 = x * f.d[1], d2 = x * x * f.d[2], d3 = x * x * x * f.d[3];
    return (vec_curve){{f.d[0], d1, d1 + d2, d1 + 3 * d2 + d3}};
}
