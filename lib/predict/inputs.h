/* The columns of a table that a formula reads, and what it reads them for. */
#pragma once

#include "data/table.h"

typedef enum {
    ZI_INPUT_FIXED,
    ZI_INPUT_OFFSET,
    ZI_INPUT_SLOPE,   /* x in (x | g), or in x:matern(east, north) */
    ZI_INPUT_GROUP,   /* g in (x | g) */
    ZI_INPUT_TREND,   /* the time of a term whose line is a fixed effect, as rw2's is */
    ZI_INPUT_TIME,    /* that of any other time term */
    ZI_INPUT_SITE,    /* any other argument of a latent term, such as an area or a place */
    ZI_INPUT_ABSORBED /* g in fe(g) */
} zi_input_role;

/* One mention of a column. */
typedef struct {
    const char *name;
    const zi_column *column; /* NULL if the table lacks it */
    zi_input_role role;
    int part;
    const char *term; /* its label in the formula */
} zi_input;

typedef struct {
    int64_t count;
    zi_input *list;
} zi_inputs;

/* Lists them term by term, for a design from a formula. The caller checks the pool. */
zi_inputs zi_design_inputs(const zic_design *design, zi_pool *pool);

/* Finds a column that a caller names, in a design's table. */
zic_status zi_design_find_column(const zic_design *design, const char *name,
                                 const zi_column **column, zic_error **error);

/* A table of `rows` rows that lives as long as `pool`, and may borrow from it. */
zic_status zi_scratch_table(zi_pool *pool, int64_t rows, zic_table **table, zic_error **error);

/* Has `pool` free a design, which may be NULL. The caller checks the pool. */
void zi_pool_adopt_design(zi_pool *pool, zic_design *design);

/* A column whose row i is row source[i] of another. The caller checks the pool. */
zi_column zi_column_gather(const zi_column *column, const int64_t *source, int64_t rows,
                           zi_pool *pool);

static inline bool zi_column_is_missing(const zi_column *column, int64_t row)
{
    return column->numbers ? __builtin_isnan(column->numbers[row]) : column->levels.codes[row] < 0;
}
