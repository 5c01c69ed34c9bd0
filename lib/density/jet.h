/* A block of log-densities with their derivatives in the linear predictors, up to order 3. */
#pragma once

#include "simd/isa.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first three are the ZIC_PART values. The shapes are the further parameters of the few
 * families that have them, and are the same in every row. */
enum {
    ZI_COUNT,
    ZI_ZERO,
    ZI_DISPERSION,
    ZI_SHAPE,
    ZI_SECOND_SHAPE,
    ZI_PREDICTORS
};

enum {
    ZI_JET_SLOTS = (ZI_PREDICTORS + 1) * (ZI_PREDICTORS + 2) * (ZI_PREDICTORS + 3) / 6
};

typedef struct {
    double at[ZI_JET_SLOTS][ZI_STRIDE] __attribute__((aligned(64)));
    /* Bit s is clear where slot s is zero by the model's structure; its array is then stale. */
    uint64_t live;
} zi_jet;

/* The slots of the value and of the derivatives in predictors a <= b <= c. */
#define ZI_D0 0
#define ZI_D1(a) (1 + (a))
#define ZI_D2(a, b) (ZI_D1(ZI_PREDICTORS) + (b) * ((b) + 1) / 2 + (a))
#define ZI_D3(a, b, c)                                                                             \
    (ZI_D2(0, ZI_PREDICTORS) + (c) * ((c) + 1) * ((c) + 2) / 6 + (b) * ((b) + 1) / 2 + (a))

static inline int zi_slot2(int a, int b)
{
    return a <= b ? ZI_D2(a, b) : ZI_D2(b, a);
}

static inline int zi_slot3(int a, int b, int c)
{
    int low = a < b ? a : b, high = a < b ? b : a;
    return c <= low ? ZI_D3(c, low, high) : c <= high ? ZI_D3(low, c, high) : ZI_D3(low, high, c);
}

/* A slot's array, or NULL if it is zero in every row. */
static inline const double *zi_jet_get(const zi_jet *jet, int slot)
{
    return (jet->live >> slot & 1) ? jet->at[slot] : NULL;
}

/* A function of one predictor: its value and three derivatives. */
typedef struct {
    double at[4][ZI_STRIDE];
} zi_curve;
