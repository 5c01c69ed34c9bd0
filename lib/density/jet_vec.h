/* The chain rule on whole jets, for *.isa.c files. */
#pragma once

#include "density/jet.h"
#include "simd/vec.h"

/* Loops over the predictors, from `from` on, whose bit is set. */
#define FOR_PREDICTORS(a, from, set)                                                               \
    for (int(a) = (from); (a) < ZI_PREDICTORS; (a)++)                                              \
        if ((set) >> (a)&1)

/* Loops over the slots whose bit is set. */
#define FOR_SLOTS(s, slots)                                                                        \
    for (uint64_t left_##s = (slots), s;                                                           \
         left_##s && ((s) = (uint64_t)__builtin_ctzll(left_##s), 1); left_##s &= left_##s - 1)

VEC_INLINE uint64_t zi_slots_without(int predictor)
{
    uint64_t slots = 1;
    unsigned set = ~(1U << predictor);
    FOR_PREDICTORS(a, 0, set)
    {
        slots |= (uint64_t)1 << ZI_D1(a);
        FOR_PREDICTORS(b, 0, set & -(1U << a))
        {
            slots |= (uint64_t)1 << ZI_D2(a, b);
            FOR_PREDICTORS(c, 0, set & -(1U << b))
            slots |= (uint64_t)1 << ZI_D3(a, b, c);
        }
    }
    return slots;
}

/* The slots, up to `order`, of a function of the predictors in `set`. The loops unroll into masks.
 */
VEC_INLINE uint64_t zi_jet_slots(unsigned set, int order)
{
    static const int end[] = {ZI_D1(0), ZI_D2(0, 0), ZI_D3(0, 0, 0), ZI_JET_SLOTS};
    uint64_t slots = ((uint64_t)1 << end[order]) - 1;
#pragma GCC unroll 5
    for (int a = 0; a < ZI_PREDICTORS; a++)
        slots &= set >> a & 1 ? slots : zi_slots_without(a);
    return slots;
}

/* Replaces u by g(u), given g and its derivatives at u. Higher orders go first, since they need
 * the lower ones of u. */
static inline void zi_jet_compose(zi_jet *u, unsigned set, int count, int order, const zi_curve *g)
{
#define U(slot) vec_load(u->at[slot] + i)
#define G(k) vec_load(g->at[k] + i)
    FOR_PREDICTORS(a, 0, order >= 3 ? set : 0)
    FOR_PREDICTORS(b, a, set)
    FOR_PREDICTORS(c, b, set)
    FOR_LANES(i, count)
    {
        vec pairs = U(ZI_D2(a, b)) * U(ZI_D1(c)) + U(ZI_D2(a, c)) * U(ZI_D1(b)) +
                    U(ZI_D2(b, c)) * U(ZI_D1(a));
        vec_store(u->at[ZI_D3(a, b, c)] + i, G(1) * U(ZI_D3(a, b, c)) + G(2) * pairs +
                                                 G(3) * U(ZI_D1(a)) * U(ZI_D1(b)) * U(ZI_D1(c)));
    }
    FOR_PREDICTORS(a, 0, order >= 2 ? set : 0)
    FOR_PREDICTORS(b, a, set)
    FOR_LANES(i, count)
    vec_store(u->at[ZI_D2(a, b)] + i, G(1) * U(ZI_D2(a, b)) + G(2) * U(ZI_D1(a)) * U(ZI_D1(b)));
    FOR_PREDICTORS(a, 0, order >= 1 ? set : 0)
    FOR_LANES(i, count)
    vec_store(u->at[ZI_D1(a)] + i, G(1) * U(ZI_D1(a)));
    FOR_LANES(i, count)
    vec_store(u->at[ZI_D0] + i, G(0));
#undef U
#undef G
}

/* target += sign source, on the given slots. */
static inline void zi_jet_add(zi_jet *target, double sign, const zi_jet *source, uint64_t slots,
                              int count)
{
    FOR_SLOTS(s, slots)
    FOR_LANES(i, count)
    vec_store(target->at[s] + i, vec_load(target->at[s] + i) + sign * vec_load(source->at[s] + i));
}

static inline void zi_jet_clear(zi_jet *jet, uint64_t slots, int count)
{
    FOR_SLOTS(s, slots)
    FOR_LANES(i, count)
    vec_store(jet->at[s] + i, (vec){0});
}

/* The slot of the k-th derivative in one predictor. */
static inline int zi_pure_slot(int a, int k)
{
    return k == 0 ? ZI_D0 : k == 1 ? ZI_D1(a) : k == 2 ? ZI_D2(a, a) : ZI_D3(a, a, a);
}
