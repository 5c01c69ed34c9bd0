/* The QR factorisation of columns that may be dependent. */
#pragma once

#include "base/pool.h"

/* A[:, kept] = Q R, where the columns of Q are orthonormal and R is upper triangular. */
typedef struct {
    int64_t rows, rank;
    double *q;      /* rows by rank */
    double *l;      /* R', rank by rank */
    int32_t *order; /* the `rank` kept columns, then the others */
    double *rest;   /* Q' times each of the others, `rank` values for each */
} zi_qr;

/* Factorises the `columns` of A with pivoting, each at unit length so that their units do not
 * matter. A column of which less than `tolerance` lies outside the kept ones is left out. The
 * result lies in the pool, which the caller checks. */
zi_qr zi_qr_new(zi_pool *pool, int64_t rows, int64_t columns, const double *a, double tolerance);

/* Replaces B, which has as many rows as A, by Q' B, for the square Q of A's factorisation without
 * pivoting. A copy of A's column j in B then ends at row j. It overwrites A, and a failure stays in
 * the pool. */
void zi_qr_rotate(zi_pool *pool, int64_t rows, int64_t columns, double *a, int64_t b_columns,
                  double *b);
