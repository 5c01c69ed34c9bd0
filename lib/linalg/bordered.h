/* Cholesky factors of matrices in which most columns may be nearly empty, as those of a factor's
 * levels are. Those go first, in small blocks that meet only in the border of other columns, so
 * that L is a narrow band above a few full rows. A small or full matrix is all border. */
#pragma once

#include "base/pool.h"

typedef struct {
    int64_t size;
    int32_t *order; /* L L' = A[order, order] */
    double *pivots; /* what the earlier columns leave of each diagonal, in that order */
    /* The rest is private. */
    int64_t sparse;        /* the columns before the border */
    double *band, *border; /* each column of L from its diagonal, and in the border's rows */
    int32_t *entries, *block, *members;
    double *work;
} zi_bordered;

/* `storage` holds size by size doubles, of which it may touch few. The caller checks the pool. */
void zi_bordered_init(zi_bordered *factor, zi_pool *pool, int64_t size, double *storage);

/* Orders the columns of a full symmetric A by its pattern. */
void zi_bordered_analyse(zi_bordered *factor, const double *a);

/* Copies S A S, for a diagonal S that may be NULL, to be factorised. False unless it is finite. */
bool zi_bordered_load(zi_bordered *factor, const double *a, const double *scale);

/* The k-th diagonal entry of what is loaded. */
double *zi_bordered_diagonal(const zi_bordered *factor, int64_t k);

/* False unless the loaded matrix is positive definite. */
bool zi_bordered_factorise(zi_bordered *factor);

/* Factorises a semidefinite matrix, which may reorder the border. A pivot of at most `tolerance` is
 * flat: its column of L is that of the identity. */
void zi_bordered_factorise_pivoted(zi_bordered *factor, double tolerance);

/* x becomes A^-1 x. */
void zi_bordered_solve(const zi_bordered *factor, double *x);

/* The root of x' A^-1 x. */
double zi_bordered_inverse_norm(const zi_bordered *factor, const double *x);

/* Column k of L^-T, in A's own order. Those of flat pivots span the null space, and the others are
 * a root of a generalised inverse. */
void zi_bordered_inverse_column(const zi_bordered *factor, int64_t k, double *column);
