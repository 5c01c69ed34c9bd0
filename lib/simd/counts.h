/* A first look at a run of counts: where they lie, and their digest. */
#pragma once

#include "base/random.h"
#include "simd/isa.h"

#include <stdbool.h>
#include <string.h>

static inline uint64_t zi_bits_of(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* One row's share of a digest, which is their sum. */
static inline uint64_t zi_row_digest(int64_t row, uint64_t response, double weight)
{
    return zi_mix_bits(((uint64_t)row << 24) + response + zi_bits_of(weight) * 0x9E3779B97F4A7C15U);
}

typedef struct {
    int64_t above, large; /* rows above the threshold, and those among them from the limit on */
    int64_t largest_small;
    uint64_t digest;
} zi_count_tally;

typedef struct {
    /* Whether the rows from `first` to below `end` are all counts from `least` on, and unmarked. */
    bool (*are_counts)(const double *y, const uint8_t *marks, int64_t first, int64_t end,
                       double least);
    /* For such rows, of weight 1. A row's class is 1 above the threshold, and 2 if it is also at
     * or beyond the limit. */
    zi_count_tally (*classify)(const double *y, int64_t first, int64_t end, int64_t threshold,
                               int64_t limit, uint8_t *classes);
} zi_count_ops;

ZI_ISA_DECLARE(zi_count_ops, zi_count_ops);
