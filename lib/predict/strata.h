/* The sets of a table's rows that share their values in some columns. */
#pragma once

#include "predict/inputs.h"
#include "tabular/result.h"

/* Strata are in the order of the first column's levels, then the second's, and so on. */
typedef struct {
    int64_t column_count, count;
    const zi_column **columns;
    zi_levels *levels;     /* of each column */
    const int32_t *of_row; /* negative where a value is missing; NULL without columns */
    int64_t *first_row;    /* of each stratum */
} zi_strata;

/* The columns that `names` lists, separated by commas. It may be NULL. Everything is in `pool`. */
zic_status zi_find_columns(const zic_design *design, const char *names, zi_pool *pool,
                           const zi_column ***columns, int64_t *count, zic_error **error);

/* Fills in strata whose columns are set. Without columns there is one. */
zic_status zi_strata_find(zi_strata *strata, int64_t rows, zi_pool *pool, zic_error **error);

/* Both steps, for a design's rows. */
zic_status zi_design_strata(const zic_design *design, const char *names, zi_pool *pool,
                            zi_strata *strata, zic_error **error);

/* Appends a row to a table, and names the stratum in its first columns. */
void zi_strata_add_row(const zi_strata *strata, int64_t stratum, zic_result *result);

/* Sets text in the last row's column number `index`, which the first row creates. The data's `name`
 * gets "by_" before it where a column of estimates may want that name. */
void zi_result_set_key(zic_result *result, int64_t index, const char *name, const char *label);
