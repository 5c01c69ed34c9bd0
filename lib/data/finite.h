/* A quick look for values that are missing or infinite, which most columns lack. */
#pragma once

#include "data/design.h"

/* 0 times x is 0 unless x is NaN or infinite. Separate sums keep the additions from waiting. */
static inline bool zi_vector_is_finite(zi_vector vector, int64_t first, int64_t count)
{
    double sums[4] = {0};
    int64_t row = first, end = first + count;
    for (; row + ZI_LENGTH(sums) <= end; row += ZI_LENGTH(sums))
#pragma GCC unroll 4
        for (int k = 0; k < ZI_LENGTH(sums); k++)
            sums[k] += 0 * vector.data[(row + k) * vector.stride];
    for (; row < end; row++)
        sums[0] += 0 * vector.data[row * vector.stride];
    return sums[0] + sums[1] + sums[2] + sums[3] == 0;
}
