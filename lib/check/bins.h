/* Rows in a few bins of about equal weight along a variable. */
#pragma once

#include "data/table.h"

typedef struct {
    int64_t count;
    int32_t *of_row;           /* negative where the value is missing or the weight 0 */
    const char *const *labels; /* for text, of which each level is a bin; otherwise NULL */
} zi_bins;

/* Everything is in `pool`. It fails for text with too many levels. */
zic_status zi_bins_of_column(const zi_column *column, const double *weight, int64_t rows,
                             zi_pool *pool, zi_bins *bins, zic_error **error);
