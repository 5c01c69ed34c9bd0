/* A covariance V = R R', as an operator. An estimate is its mean plus R z for standard normal z,
 * so the product of a gradient with R, its loadings, carries all of its uncertainty.
 *
 * R is `size` by `rank`. Its first columns may be nearly empty, as those of a wide factor's levels
 * are, and then take memory in proportion to their entries. */
#pragma once

#include "base/pool.h"

typedef struct {
    int64_t size, rank;
    double *dense; /* the columns from `sparse` on */
    /* Row j has the entries from start[j] to start[j + 1] in the first `sparse` columns. */
    int64_t sparse;
    int64_t *start;
    int32_t *column;
    double *value;
} zi_covariance;

/* V_ij. */
double zi_covariance_entry(const zi_covariance *v, int64_t i, int64_t j);

static inline double zi_covariance_variance(const zi_covariance *v, int64_t j)
{
    return zi_covariance_entry(v, j, j);
}

/* loadings += multiple times row j of R. */
void zi_covariance_add_row(const zi_covariance *v, int64_t j, double multiple, double *loadings);

/* loadings = R' gradient, where the gradient concerns the first `count` parameters. */
void zi_covariance_loadings(const zi_covariance *v, int64_t count, const double *gradient,
                            double *loadings);

/* x += R z, in the first `count` parameters. */
void zi_covariance_add_product(const zi_covariance *v, int64_t count, const double *z, double *x);

/* All of R, column-major: the covariance's own array if it has no sparse columns, and otherwise a
 * new one. NULL if the pool fails. */
const double *zi_covariance_factor(const zi_covariance *v, zi_pool *pool);

/* Fills all of V. */
void zi_covariance_matrix(const zi_covariance *v, zi_pool *pool, double *matrix);

/* From the `count` entries of R that are not 0, at ascending column-major `places`. The caller
 * checks the pool. */
zi_covariance zi_covariance_from_entries(zi_pool *pool, int64_t size, int64_t rank, int64_t count,
                                         const int64_t *places, const double *values);

/* The inverse: returns the count, and makes the two arrays in the pool, which the caller checks. */
int64_t zi_covariance_entries(const zi_covariance *v, zi_pool *pool, int64_t **places,
                              double **values);
