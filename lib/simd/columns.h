/* Vectorised operations on a block's columns, which lie ZI_STRIDE apart.
 * `rows` is always a multiple of ZI_MAX_LANES. */
#pragma once

#include "simd/isa.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    /* target += X coefficients */
    void (*combine)(int rows, int64_t width, const double *x, const double *coefficients,
                    double *target);
    /* target[j * step] += X[, j] . v */
    void (*project)(int rows, int64_t width, const double *x, const double *v, double *target,
                    int64_t step);
    /* The m by n C gains A' diag(weight) B; if `lower`, only its lower triangle is valid. */
    void (*cross)(int rows, int64_t m, int64_t n, const double *a, const double *b,
                  const double *weight, bool lower, double *c, int64_t ldc);
    /* target[, j] = weight X[, j]; the target may be X */
    void (*weigh)(int rows, int64_t width, const double *x, const double *weight, double *target);
    /* target = (x - shift) scale; the target may be x */
    void (*rescale)(int rows, const double *x, double shift, double scale, double *target);
    /* sums = the sums of weight (x - shift) and weight (x - shift)^2 */
    void (*moments)(int rows, const double *x, const double *weight, double shift, double sums[2]);
    /* Returns 1 if no weight is negative and -1 if none is positive, with root = sqrt |weight|;
     * otherwise 0. */
    int (*signed_root)(int rows, const double *weight, double *root);
    /* target = exp(x), held between 0 and about 1e87 */
    void (*exponentiate)(int rows, const double *x, double *target);
    /* target += values coefficients[codes], where a negative code adds nothing and `values` is NULL
     * for ones */
    void (*add_levels)(int rows, const int32_t *codes, const double *values,
                       const double *coefficients, double *target);
    /* target[first * step + second] += weight, where `second` is NULL for zeros. A row with a
     * negative code adds nothing, and every index must be below 2^31. */
    void (*add_to_cells)(int rows, const int32_t *first, int32_t step, const int32_t *second,
                         const double *weight, double *target);
} zi_column_ops;

ZI_ISA_DECLARE(zi_column_ops, zi_column_ops);
