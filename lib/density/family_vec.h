/* Vector pieces that families share, for *.isa.c files. */
#pragma once

#include "density/family.h"
#include "density/logistic_vec.h"

#define VEC_HALF_LOG_2PI 0.91893853320467274178

/* A prior SD for the log of a spread without units: 95% lies within a factor of 130 each way. */
#define ZI_WIDE_PRIOR_SD 2.5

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

VEC_INLINE vec_curve vec_curve_load(const zi_curve *curve, int i, int order)
{
    vec_curve value = {0};
    for (int k = 0; k < 4; k++)
        if (k <= order)
            value.d[k] = vec_load(curve->at[k] + i);
    return value;
}

/* log(1 + exp(x)), from the logistic function of x. */
VEC_INLINE vec_curve vec_softplus(vec_logistic s)
{
    return (vec_curve){{-s.log_q, s.p, s.p * s.q, s.p * s.q * (s.q - s.p)}};
}

/* The same from exp(x), without the value. */
VEC_INLINE vec_curve vec_softplus_slopes(vec odds)
{
    vec q = 1 / (1 + odds);
    return vec_softplus((vec_logistic){.p = odds * q, .q = q});
}

VEC_INLINE vec_curve vec_exp_curve(vec x)
{
    vec e = vec_exp_bounded(x);
    return (vec_curve){{e, e, e, e}};
}

/* exp(x) - 1 - x, by its series where the subtraction would cancel. */
VEC_INLINE vec_curve vec_exp_remainder(vec x)
{
    vec_mask small = vec_abs(x) < 0.25;
    vec e = vec_exp_bounded(x), near = vec_select(small, x, (vec){0}), sum = vec_splat(1);
#pragma GCC unroll 11
    for (int k = 13; k >= 3; k--)
        sum = 1 + sum * (near * (1.0 / k));
    sum *= 0.5 * near * near;
    return (vec_curve){
        {vec_select(small, sum, e - 1 - x), vec_select(small, sum + x, e - 1), e, e}};
}

VEC_INLINE vec vec_held_dispersion(vec predictor)
{
    return vec_at_least(vec_at_most(predictor, ZI_DISPERSION_LIMIT), -ZI_DISPERSION_LIMIT);
}

VEC_INLINE vec vec_log_theta(const zi_rows *rows, int i)
{
    return rows->table ? vec_splat(rows->table->log_theta)
                       : vec_held_dispersion(vec_load(rows->predictor[ZI_DISPERSION] + i));
}

VEC_INLINE vec vec_theta(const zi_rows *rows, int i)
{
    return rows->table ? vec_splat(rows->table->theta) : vec_exp_bounded(vec_log_theta(rows, i));
}

/* Stores a function of the count predictor alone. */
VEC_INLINE void vec_count_curve_store(zi_jet *jet, int i, int order, vec_curve value)
{
    vec_store(jet->at[ZI_D0] + i, value.d[0]);
    if (order >= 1)
        vec_store(jet->at[ZI_D1(ZI_COUNT)] + i, value.d[1]);
    if (order >= 2)
        vec_store(jet->at[ZI_D2(ZI_COUNT, ZI_COUNT)] + i, value.d[2]);
    if (order >= 3)
        vec_store(jet->at[ZI_D3(ZI_COUNT, ZI_COUNT, ZI_COUNT)] + i, value.d[3]);
}

/* y log p + m log q, as a function of the logit of p. */
VEC_INLINE vec_curve vec_log_bernoulli(vec y, vec m, vec_logistic s)
{
    vec d2 = -(y + m) * s.p * s.q;
    return (vec_curve){{y * s.log_p + m * s.log_q, y * s.q - m * s.p, d2, d2 * (s.q - s.p)}};
}

/* Calls a VEC_INLINE function whose first argument is the order, with that as a constant. */
#define VEC_WITH_ORDER(function, order, ...)                                                       \
    ((order) == 0   ? function(0, __VA_ARGS__)                                                     \
     : (order) == 1 ? function(1, __VA_ARGS__)                                                     \
     : (order) == 2 ? function(2, __VA_ARGS__)                                                     \
                    : function(3, __VA_ARGS__))

/* What `evaluate` multiplies log f(0) by, where that is a term of log f(y). */
static inline double zi_constant_factor(const zi_rows *rows)
{
    return rows->unnormalised ? 0 : 1;
}

/* The count terms of a family in which they are just -log y!. */
#define zi_factorial_terms ZI_ISA(zi_factorial_terms)
void zi_factorial_terms(const zi_rows *rows, int order, zi_curve *terms);
