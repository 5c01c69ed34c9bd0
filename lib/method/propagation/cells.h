/* Cells: the sets of rows whose rows of Z are equal, so that the effects move their predictors as
 * one. With nested intercepts they are the innermost groups.
 *
 * A cell has `width` numbers for a quadratic in the predictors that effects enter: for each of
 * those in turn its slope, and then its curvature with each one up to itself. */
#pragma once

#include "method/laplace/state.h"

typedef struct {
    zi_laplace *laplace;
    int32_t count;
    int width;
    int32_t *of_slot;
    int64_t *slot; /* one of each cell's */
    double
        *weight; /* by cell and number: that of the rows whose likelihood has such a derivative */
} zi_site_cells;

/* The place of predictor j's slope among a cell's numbers, and of the curvature of i and j. */
static inline int zi_site_slope(int j)
{
    return j * (j + 3) / 2;
}

static inline int zi_site_pair(int i, int j)
{
    return i <= j ? zi_site_slope(j) + 1 + i : zi_site_slope(i) + 1 + j;
}

/* After the engine has visited its rows. The caller checks the engine's pool. */
void zi_site_cells_init(zi_site_cells *cells, zi_laplace *laplace);

/* Sums the slopes and curvatures in the engine's blocks by cell. */
void zi_site_cells_sum(const zi_site_cells *cells, double *sums);

/* Shares each cell's numbers among its rows, by weight, in the engine's blocks. They are added to
 * what is there if `add`. */
void zi_site_cells_share(const zi_site_cells *cells, const double *numbers, bool add);

/* In place of each slope, what the effects at state->u add to that predictor. */
void zi_site_cells_find_means(const zi_site_cells *cells, double *moments);

/* In place of each curvature, the pair's covariance under H^-1, or 0 if no row ties the two. */
void zi_site_cells_find_covariances(const zi_site_cells *cells, double *moments);
