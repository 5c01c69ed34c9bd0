/* The chain rule in registers, for derivatives that are too many to write out. Every
 * loop unrolls once the form is a constant. */
#pragma once

#include "density/family_vec.h"

/* The family's predictors, in order; a function depends on the first `variables` of them. */
enum {
    VEC_COUNT,
    VEC_DISPERSION,
    VEC_SHAPE,
    VEC_SECOND_SHAPE
};

typedef struct {
    int variables, order;
} vec_form;

/* A function's derivatives, in the slots of zi_jet but numbered by those variables. */
typedef struct {
    vec d[ZI_D3(VEC_SECOND_SHAPE, VEC_SECOND_SHAPE, VEC_SECOND_SHAPE) + 1];
} vec_taylor;

#define FOR_VARIABLE(a, from, form, k)                                                             \
    _Pragma("GCC unroll 4") for (int(a) = 0; (a) < 4; (a)++) if ((a) >= (from) &&                  \
                                                                 (a) < (form).variables &&         \
                                                                 (form).order >= (k))
#define FOR_FIRST(a, form) FOR_VARIABLE(a, 0, form, 1)
#define FOR_SECOND(a, b, form) FOR_VARIABLE(a, 0, form, 2) FOR_VARIABLE(b, a, form, 2)
#define FOR_THIRD(a, b, c, form) FOR_SECOND(a, b, form) FOR_VARIABLE(c, b, form, 3)

/* f = value + slope times a variable. */
VEC_INLINE void vec_taylor_line(vec_form form, vec_taylor *f, vec value, int variable, double slope)
{
    f->d[ZI_D0] = value;
    FOR_FIRST(a, form)
    {
        f->d[ZI_D1(a)] = vec_splat(a == variable ? slope : 0);
    }
    FOR_SECOND(a, b, form)
    {
        f->d[ZI_D2(a, b)] = (vec){0};
    }
    FOR_THIRD(a, b, c, form)
    {
        f->d[ZI_D3(a, b, c)] = (vec){0};
    }
}

/* f = g + sign h, where f may be either. */
VEC_INLINE void vec_taylor_sum(vec_form form, vec_taylor *f, const vec_taylor *g, double sign,
                               const vec_taylor *h)
{
#define SUM(slot) (f->d[slot] = g->d[slot] + sign * h->d[slot])
    SUM(ZI_D0);
    FOR_FIRST(a, form)
    {
        SUM(ZI_D1(a));
    }
    FOR_SECOND(a, b, form)
    {
        SUM(ZI_D2(a, b));
    }
    FOR_THIRD(a, b, c, form)
    {
        SUM(ZI_D3(a, b, c));
    }
#undef SUM
}

/* f = base + sign g(u), given g and its derivatives at u. f may be `base`, but not u. */
VEC_INLINE void vec_taylor_compose(vec_form form, vec_taylor *f, const vec_taylor *base,
                                   double sign, vec_curve g, const vec_taylor *u)
{
#define U1(a) u->d[ZI_D1(a)]
#define U2(a, b) u->d[ZI_D2(a, b)]
    vec g1 = sign * g.d[1], g2 = sign * g.d[2], g3 = sign * g.d[3];
    f->d[ZI_D0] = base->d[ZI_D0] + sign * g.d[0];
    FOR_FIRST(a, form)
    {
        f->d[ZI_D1(a)] = base->d[ZI_D1(a)] + g1 * U1(a);
    }
    FOR_SECOND(a, b, form)
    {
        f->d[ZI_D2(a, b)] = base->d[ZI_D2(a, b)] + g1 * U2(a, b) + g2 * U1(a) * U1(b);
    }
    FOR_THIRD(a, b, c, form)
    {
        f->d[ZI_D3(a, b, c)] = base->d[ZI_D3(a, b, c)] + g1 * u->d[ZI_D3(a, b, c)] +
                               g2 * (U2(a, b) * U1(c) + U2(a, c) * U1(b) + U2(b, c) * U1(a)) +
                               g3 * U1(a) * U1(b) * U1(c);
    }
#undef U1
#undef U2
}

/* f = base + sign log(1 + exp(u)), given exp(u), in every slot but the value. */
VEC_INLINE void vec_taylor_softplus(vec_form form, vec_taylor *f, const vec_taylor *base,
                                    double sign, const vec_taylor *u, vec exp_u)
{
    vec_taylor_compose(form, f, base, sign, vec_softplus_slopes(exp_u), u);
}

/* The predictor behind a variable. */
#define VEC_PREDICTOR(a) ((a) == VEC_COUNT ? ZI_COUNT : (a) + (ZI_DISPERSION - VEC_DISPERSION))

/* Runs `action` on each slot of a vec_taylor and the slot of a jet that matches it. */
#define FOR_JET_SLOTS(form, action)                                                                \
    action(ZI_D0, ZI_D0);                                                                          \
    FOR_FIRST(a, form) action(ZI_D1(a), ZI_D1(VEC_PREDICTOR(a)));                                  \
    FOR_SECOND(a, b, form) action(ZI_D2(a, b), ZI_D2(VEC_PREDICTOR(a), VEC_PREDICTOR(b)));         \
    FOR_THIRD(a, b, c, form)                                                                       \
    action(ZI_D3(a, b, c), ZI_D3(VEC_PREDICTOR(a), VEC_PREDICTOR(b), VEC_PREDICTOR(c)))

VEC_INLINE void vec_taylor_store(vec_form form, const vec_taylor *f, zi_jet *jet, int i)
{
#define STORE(own, slot) vec_store(jet->at[slot] + i, f->d[own])
    FOR_JET_SLOTS(form, STORE);
#undef STORE
}

VEC_INLINE void vec_taylor_load(vec_form form, vec_taylor *f, const zi_jet *jet, int i)
{
#define LOAD(own, slot) f->d[own] = vec_load(jet->at[slot] + i)
    FOR_JET_SLOTS(form, LOAD);
#undef LOAD
}

/* Calls a VEC_INLINE function of the order and the number of variables, with both as constants. */
#define VEC_WITH_FORM(function, order, variables, ...)                                             \
    ((variables) == 1   ? VEC_WITH_ORDER(function, order, 1, __VA_ARGS__)                          \
     : (variables) == 2 ? VEC_WITH_ORDER(function, order, 2, __VA_ARGS__)                          \
     : (variables) == 3 ? VEC_WITH_ORDER(function, order, 3, __VA_ARGS__)                          \
                        : VEC_WITH_ORDER(function, order, 4, __VA_ARGS__))
