/* The Cholesky factor of an information matrix. Its blocks go first, so that L is a narrow band
 * above the border's full rows. */
#pragma once

#include "linalg/information.h"

typedef struct {
    int64_t size;
    int32_t *order; /* L L' = A[order, order] */
    double *pivots; /* what the earlier columns leave of each diagonal, in that order */
    /* The rest is private. */
    zi_information l;
    int64_t sparse;        /* the columns before the border */
    double *band, *border; /* each column of L from its diagonal, and in the border's rows */
    int32_t *pivot_order;
    double *work;
} zi_bordered;

/* The caller checks the pool. */
void zi_bordered_init(zi_bordered *factor, zi_pool *pool, int64_t size,
                      const zi_block_pattern *pattern);

/* Copies S A S, for a diagonal S that may be NULL, to be factorised. A has the factor's pattern.
 * False unless it is finite. */
bool zi_bordered_load(zi_bordered *factor, const zi_information *a, const double *scale);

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

/* The same for k before the border, where only the places from k - ZI_BAND + 1 to k can have
 * entries. Entry d is that at place k - d. */
void zi_bordered_inverse_block_column(const zi_bordered *factor, int64_t k,
                                      double entries[ZI_BAND]);
