/* Cholesky factors of matrices in which most columns may be nearly empty, as those of a factor's
 * levels are. Those are eliminated first and entry by entry, which leaves LAPACK a small border and
 * makes the cost n^2 instead of n^3. A small or full matrix goes to LAPACK whole. */
#pragma once

#include "base/pool.h"

typedef struct {
    int64_t size;
    double *l;      /* L L' = A[order, order], in the lower triangle */
    int32_t *order; /* a factorisation may change it */
    /* The rest is private. */
    int64_t sparse; /* leading columns */
    int32_t *rows;
    double *work;
} zi_bordered;

/* `l` holds size by size doubles. The caller checks the pool. */
void zi_bordered_init(zi_bordered *factor, zi_pool *pool, int64_t size, double *l);

/* Orders the columns of a full symmetric A by its pattern. */
void zi_bordered_analyse(zi_bordered *factor, const double *a);

/* Copies S A S in that order, for a diagonal S that may be NULL, to be factorised in place. */
void zi_bordered_load(zi_bordered *factor, const double *a, const double *scale);

/* False unless the loaded matrix is positive definite. */
bool zi_bordered_factorise(zi_bordered *factor);

/* Pivots until what remains of the diagonal is below `tolerance`, and returns the rank. */
int64_t zi_bordered_factorise_pivoted(zi_bordered *factor, double tolerance);

/* x becomes A^-1 x. */
void zi_bordered_solve(const zi_bordered *factor, double *x);

/* The root of x' A^-1 x. */
double zi_bordered_inverse_norm(const zi_bordered *factor, const double *x);

/* Inverts the first `rank` rows and columns of L in place. */
void zi_bordered_invert(zi_bordered *factor, int64_t rank);
