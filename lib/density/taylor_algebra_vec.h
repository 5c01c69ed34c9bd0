/* Arithmetic on functions with their derivatives, for *.isa.c files. A family writes its formula
 * with these and gets every derivative. Each is a call, compiled once for all forms, which costs a
 * few nanoseconds a row more than the inlined steps of taylor_vec.h. The result may be an argument.
 */
#pragma once

#include "density/taylor_vec.h"

#define zi_taylor_set ZI_ISA(zi_taylor_set)
#define zi_taylor_scale ZI_ISA(zi_taylor_scale)
#define zi_taylor_select ZI_ISA(zi_taylor_select)
#define zi_taylor_add ZI_ISA(zi_taylor_add)
#define zi_taylor_multiply ZI_ISA(zi_taylor_multiply)
#define zi_taylor_apply ZI_ISA(zi_taylor_apply)
#define zi_taylor_substitute ZI_ISA(zi_taylor_substitute)
#define zi_taylor_add_exp ZI_ISA(zi_taylor_add_exp)
#define zi_taylor_exp ZI_ISA(zi_taylor_exp)
#define zi_taylor_log ZI_ISA(zi_taylor_log)
#define zi_taylor_softplus ZI_ISA(zi_taylor_softplus)
#define zi_taylor_store ZI_ISA(zi_taylor_store)

/* f = g(one variable). */
void zi_taylor_set(vec_form form, vec_taylor *f, int variable, vec_curve g);

/* f = value + slope times one variable. */
VEC_INLINE void zi_taylor_line(vec_form form, vec_taylor *f, vec value, int variable, double slope)
{
    zi_taylor_set(form, f, variable, (vec_curve){{value, vec_splat(slope)}});
}

VEC_INLINE void zi_taylor_constant(vec_form form, vec_taylor *f, vec value)
{
    zi_taylor_line(form, f, value, VEC_COUNT, 0);
}

/* f = factor g. */
void zi_taylor_scale(vec_form form, vec_taylor *f, vec factor, const vec_taylor *g);

/* f = g in the lanes of `condition`, and h in the others. */
void zi_taylor_select(vec_form form, vec_taylor *f, vec_mask condition, const vec_taylor *g,
                      const vec_taylor *h);

/* f = g + factor h. */
void zi_taylor_add(vec_form form, vec_taylor *f, const vec_taylor *g, double factor,
                   const vec_taylor *h);

/* f = g h. */
void zi_taylor_multiply(vec_form form, vec_taylor *f, const vec_taylor *g, const vec_taylor *h);

/* f = g(u), given g and its derivatives at u. */
void zi_taylor_apply(vec_form form, vec_taylor *f, vec_curve g, const vec_taylor *u);

/* The slot of the derivative taken j times in the first variable and k times in the second. */
static inline int zi_pair_slot(int j, int k)
{
    static const int slots[4][4] = {{ZI_D0, ZI_D1(1), ZI_D2(1, 1), ZI_D3(1, 1, 1)},
                                    {ZI_D1(0), ZI_D2(0, 1), ZI_D3(0, 1, 1)},
                                    {ZI_D2(0, 0), ZI_D3(0, 0, 1)},
                                    {ZI_D3(0, 0, 0)}};
    return slots[j][k];
}

/* f = g(u, v), given g and its derivatives in its first two variables. Only here f may not be an
 * argument. */
void zi_taylor_substitute(vec_form form, vec_taylor *f, const vec_taylor *g, const vec_taylor *u,
                          const vec_taylor *v);

/* f += exp(u). */
void zi_taylor_add_exp(vec_form form, vec_taylor *f, const vec_taylor *u);

void zi_taylor_exp(vec_form form, vec_taylor *f, const vec_taylor *u);
void zi_taylor_log(vec_form form, vec_taylor *f, const vec_taylor *u);

/* f = log(1 + exp(u)). */
void zi_taylor_softplus(vec_form form, vec_taylor *f, const vec_taylor *u);

/* Stores f in a jet, from row i on. */
void zi_taylor_store(vec_form form, const vec_taylor *f, zi_jet *jet, int i);

/* Runs `action` on each slot of a vec_taylor. */
#define FOR_TAYLOR_SLOTS(form, action)                                                             \
    action(ZI_D0);                                                                                 \
    FOR_FIRST(a, form) action(ZI_D1(a));                                                           \
    FOR_SECOND(a, b, form) action(ZI_D2(a, b));                                                    \
    FOR_THIRD(a, b, c, form) action(ZI_D3(a, b, c))
