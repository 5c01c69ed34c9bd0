/* The working coordinates of a model's coefficients.
 *
 * Estimation runs on columns that are centred, scaled and, where nearly collinear, orthogonalised,
 * so that nothing depends on a covariate's units or origin. The basis maps back to the user's. */
#pragma once

#include "base/pool.h"
#include "density/jet.h"

/* A part's working coordinates are its dense columns, then the levels of its wide factors. */
typedef struct {
    int64_t first, width, dense;
    bool has_intercept; /* working coordinate 0 multiplies a column of ones */
    int64_t *column;    /* the design's column behind each coordinate */
    double *transform;  /* dense by dense, upper triangular: user = transform working */
    double *scale;      /* user = scale working, for the coordinates from `dense` on */
} zi_basis_part;

typedef struct {
    int64_t size;
    zi_basis_part parts[ZI_PREDICTORS];
    bool *aliased;    /* by working coordinate; these stay at 0 */
    double *constant; /* in each part, the coordinates whose predictor is nearest to 1 */
} zi_basis;

/* Both take `size` values; the arrays must differ. An aliased column's coefficient is 0. */
void zi_basis_to_user(const zi_basis *basis, const double *working, double *user);
void zi_basis_to_working(const zi_basis *basis, const double *user, double *working);

/* Marks the user's coefficients that change along a working direction. */
void zi_basis_mark_moved(const zi_basis *basis, const double *direction, bool *moved);
