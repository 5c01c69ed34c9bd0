/* These loops have no branch, so the compiler vectorises them. */
#include "simd/counts.h"

#include "simd/vec.h"

/* Adding this to a smaller number rounds it to a whole one, which lies in the sum's lowest bits. */
static const double rounder = 0x1p52;

static bool are_counts(const double *y, const uint8_t *marks, int64_t first, int64_t end,
                       double least)
{
    int64_t sound = 0;
    uint8_t marked = 0;
    for (int64_t row = first; row < end; row++)
        sound += (y[row] >= least) & (y[row] < rounder) & ((y[row] + rounder) - rounder == y[row]);
    for (int64_t row = first; row < end; row++)
        marked |= marks[row];
    return sound == end - first && !marked;
}

static zi_count_tally classify(const double *restrict y, int64_t first, int64_t end,
                               int64_t threshold, int64_t limit, uint8_t *restrict classes)
{
    zi_count_tally tally = {0};
    for (int64_t row = first; row < end; row++) {
        int64_t count = (int64_t)(zi_bits_of(y[row] + rounder) - zi_bits_of(rounder));
        int64_t above = count > threshold, large = above & (count >= limit);
        int64_t small = count & (large - 1);
        classes[row] = (uint8_t)(above + large);
        tally.above += above;
        tally.large += large;
        tally.largest_small = small > tally.largest_small ? small : tally.largest_small;
        tally.digest += zi_row_digest(row, (uint64_t)count, 1);
    }
    return tally;
}

const zi_count_ops ZI_ISA(zi_count_ops) = {are_counts, classify};
