/* A model whose only latent terms are smooths, as sets of local columns. Its coordinates are the
 * fixed ones and then the effects. Immutable once its rows are located. */
#pragma once

#include "likelihood/blocked_rows.h"
#include "method/smooth/products.h"
#include "terms/terms.h"

typedef struct {
    zi_local_columns columns;
    int predictor;
    int64_t term;              /* of a smooth */
    const zi_indexed *indexed; /* of a wide factor */
    int64_t twin; /* the first set that is the same smooth, perhaps in another part; else itself */
    /* A smooth's rows, by slot. `multiplier` may be NULL. */
    int32_t *cell;
    double *place, *multiplier;
} zi_column_set;

/* Two sets, and where their table starts among those of the same list. */
typedef struct {
    zi_local_pair local;
    int64_t wide, narrow, start;
} zi_set_pair;

typedef struct {
    const zi_blocked_rows *model;
    const zi_terms *terms;
    const zi_local_ops *ops;
    int64_t size;
    bool enters[ZI_PREDICTORS]; /* a smooth does */
    int64_t set_count;
    zi_column_set *sets; /* the smooths first, in the order of the terms */
    /* Every pair of sets, for matrices; each smooth with a column of ones, for vectors. */
    int64_t pair_count;
    zi_set_pair *pairs, *singles;
    int64_t pair_length, single_length, work_length;
} zi_smooth_columns;

/* Lists the sets and their pairs. The caller checks the pool. */
void zi_smooth_columns_init(zi_smooth_columns *columns, zi_pool *pool, const zi_blocked_rows *model,
                            const zi_terms *terms);

zic_status zi_smooth_columns_locate(zi_smooth_columns *columns, zi_pool *pool,
                                    const zic_design *design, zi_team *team, zic_error **error);

/* One thread's rows, for each set and then for the column of ones. NULL if the pool fails. */
zi_local_rows *zi_smooth_columns_new_rows(const zi_smooth_columns *columns, zi_pool *pool);

/* Fills the rows of the smooths for a block, and if asked those of the fixed columns too. */
void zi_smooth_columns_load(const zi_smooth_columns *columns, int64_t block, bool fixed,
                            zi_local_rows *rows);

/* zi_local_ops' `scatter` and `gather` for any pair, on the tables of its list. */
void zi_smooth_columns_scatter(const zi_smooth_columns *columns, const zi_set_pair *pair, int count,
                               const zi_local_rows *rows, const double *weight, double *tables);
void zi_smooth_columns_gather(const zi_smooth_columns *columns, const zi_set_pair *pair, int count,
                              const zi_local_rows *rows, const double *tables, double *sums);
