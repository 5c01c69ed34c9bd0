/* The inside of a comparison. */
#pragma once

#include "base/pool.h"

#include <zicount/compare.h>

enum {
    ZI_PAIR_VALUES = ZIC_PAIR_LOOIC_SE + 1,
    ZI_MOST_COMPARISON_NOTES = 12
};

typedef struct {
    int32_t nesting, reference;
    double values[ZI_PAIR_VALUES];
} zi_pair;

typedef struct {
    zic_fit *fit;
    const char *name;
    int64_t rank;
    double weight;
} zi_compared;

struct zic_comparison {
    zi_pool pool;
    int64_t count;
    bool posterior;
    int32_t criterion;
    zi_compared *models;
    zi_pair *pairs; /* that of `first` and `second` is at first * count + second */
    int64_t chosen;
    const char *reason;
    int note_count;
    const char *notes[ZI_MOST_COMPARISON_NOTES];
};

/* Names and ranks the models, once their fits are in place. The caller checks the pool. */
void zi_comparison_rank(zic_comparison *comparison);

/* Whether a model converged, and has a value of the criterion. */
bool zi_comparison_trusts(const zic_comparison *comparison, int64_t model);

/* Recommends a model, once all are ranked and the pairs tested. The caller checks the pool. */
void zi_comparison_choose(zic_comparison *comparison);

const char *zi_comparison_criterion_name(const zic_comparison *comparison);

/* For posteriors, the ZIC_PAIR difference in the ranking criterion. Its error is the next value. */
static inline int32_t zi_pair_difference(const zic_comparison *comparison)
{
    return ZIC_PAIR_DIC + 2 * (comparison->criterion - ZIC_STATISTIC_DIC);
}
