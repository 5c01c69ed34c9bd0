/* The rank of the indicator columns of crossed factors, found exactly and without forming them. */
#pragma once

#include "base/pool.h"

/* The levels of all the factors are numbered as one, below `size`. A row whose first code is `size`
 * or more is absent. */
typedef struct {
    int64_t rows, factors;
    int32_t size;
    const int32_t *const *codes; /* by factor, then by row */
} zi_incidence;

/* The prime 2^31 - 1, modulo which the columns are combined. */
#define ZI_KEY_MODULUS 2147483647

typedef struct {
    int64_t levels, rank; /* the levels are those with a row */
    bool exact;           /* otherwise the rank may be lower */
} zi_incidence_rank;

/* Gives each level with a row a key, from a random vector of the null space. A new combination of
 * levels is determined by the rows if its keys sum to 0 modulo ZI_KEY_MODULUS. */
zic_status zi_incidence_find_rank(const zi_incidence *incidence, int32_t *keys,
                                  zi_incidence_rank *found, zic_error **error);
