/* The independent units on which a term's test rests. They are the rows, unless the term is
 * assigned to groups of rows, as a treatment is to the donors of many cells. */
#pragma once

#include "data/design.h"

/* The columns of a term, in one part. */
typedef struct {
    int32_t part;
    int64_t first, width;
} zi_tested_columns;

typedef struct {
    /* The groups between which the term is compared, and the coefficients spent on them. Both are
     * 0 where it is compared between rows. */
    int64_t groups, group_coefficients;

    /* A fixed-effect model of the units' totals. `count` is 0 if there is none. */
    int64_t count;
    int32_t *of_row;         /* negative for an incomplete row */
    bool pooled;             /* whether units are made of several rows */
    int64_t *leader;         /* each unit's first row */
    bool *varies;            /* by group of the part's columns: whether it varies within units */
    int64_t blocks;          /* levels of a factor with an intercept each, such as pairs; or 0 */
    int32_t *block;          /* of each unit */
    int64_t absorbed;        /* the group of columns that the blocks stand for, or -1 */
    int64_t columns, tested; /* the other columns, of which the tested ones come last */
    double *x;               /* by unit; NULL until zi_units_fill */
} zi_units;

/* Everything lies in the pool. */
zic_status zi_units_find(zi_units *units, const zic_design *design, zi_tested_columns tested,
                         zi_pool *pool, zic_error **error);

/* Makes `x`, whose size is now known. */
zic_status zi_units_fill(zi_units *units, const zic_design *design, zi_tested_columns tested,
                         zi_pool *pool, zic_error **error);
