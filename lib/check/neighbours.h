/* Which times or places count as neighbours in a test of autocorrelation. */
#pragma once

#include "base/pool.h"

/* Each pair comes once. */
typedef struct {
    int64_t count;
    int32_t *first, *second;
} zi_pairs;

/* Each of `sites` times in order, with the next. The caller checks the pool. */
zi_pairs zi_successive_pairs(int64_t sites, zi_pool *pool);

/* Each place with its nearest few. The places are distinct, and ascend in x. The caller checks the
 * pool. */
zi_pairs zi_nearest_pairs(int64_t sites, const double *x, const double *y, zi_pool *pool);
