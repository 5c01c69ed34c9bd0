/* Products of design columns that are local: each row lies in one cell, where it has a few values.
 *
 * The cross-product of two sets of such columns is first summed in a table over pairs of cells, at
 * a cost for each row that does not grow with the number of columns. The table is then mapped to
 * the columns once. */
#pragma once

#include "simd/isa.h"
#include "terms/smooths/basis.h"

/* A smooth, a wide factor, or the dense columns of a part. */
typedef struct {
    int64_t first, size; /* its coordinates */
    int64_t cells;
    /* A row's local values lie together, padded to a `width` that is a multiple of ZI_CUBIC_TERMS.
     * Those of dense columns stay where the block has them, so `scatter` and `gather` cannot take
     * them as the wide set. */
    int64_t used, width;
    bool dense;
    /* Maps the local values of each curve. Without it, they are the columns themselves. */
    const zi_smooth_basis *basis;
} zi_local_columns;

/* One block's rows in such columns. */
typedef struct {
    const int32_t *cell;
    double *values;
    int32_t *own_cell; /* where `cell` points, if it is not stored for all rows */
} zi_local_rows;

/* The table is by cell of `wide`, cell of `narrow`, local value of `narrow` and of `wide`. */
typedef struct {
    const zi_local_columns *wide, *narrow;
    bool same_cells; /* in every row, so the table has no index for the cell of `narrow` */
} zi_local_pair;

static inline int64_t zi_local_pair_length(const zi_local_pair *pair)
{
    return pair->wide->cells * (pair->same_cells ? 1 : pair->narrow->cells) * pair->narrow->used *
           pair->wide->width;
}

typedef struct {
    /* The local values of a smooth; `multiplier` may be NULL. */
    void (*evaluate)(const zi_smooth_basis *basis, int rows, const double *place,
                     const double *multiplier, double *values);
    /* The table gains each row's products, times its weight. */
    void (*scatter)(const zi_local_pair *pair, int rows, zi_local_rows wide, zi_local_rows narrow,
                    const double *weight, double *table);
    /* Each row's ZI_CUBIC_TERMS partial sums gain its products times the table's entries. */
    void (*gather)(const zi_local_pair *pair, int rows, zi_local_rows wide, zi_local_rows narrow,
                   const double *table, double *sums);
    /* Adds each row's partial sums to its total, and clears them. */
    void (*total)(int rows, double *sums, double *totals);
    /* The matrix gains the table, at the rows of `wide` and the columns of `narrow`. `work` holds
     * narrow->size times wide->width numbers. */
    void (*reduce)(const zi_local_pair *pair, const double *table, double *work, double *matrix,
                   int64_t ld);
    /* The transpose: fills the table, so that `gather` gives x_wide' (scale matrix) x_narrow. */
    void (*spread)(const zi_local_pair *pair, const double *matrix, int64_t ld, double scale,
                   double *work, double *table);
} zi_local_ops;

ZI_ISA_DECLARE(zi_local_ops, zi_local_ops);
