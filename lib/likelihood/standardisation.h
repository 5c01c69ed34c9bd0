/* The working coordinates of a model's coefficients.
 *
 * Estimation runs on columns that are centred, scaled and, where nearly collinear, orthogonalised,
 * so that nothing depends on a covariate's units or origin. The basis maps back to the user's. */
#pragma once

#include "base/pool.h"
#include "density/jet.h"
#include "linalg/covariance.h"

/* A further term of a user's coefficient: `weight` times a later working coordinate of its part. */
typedef struct zi_level_tie {
    const struct zi_level_tie *next;
    int64_t coordinate;
    double weight;
} zi_level_tie;

/* A part's working coordinates are its dense columns, then the levels of its wide factors. */
typedef struct {
    int64_t first, width, dense;
    bool has_intercept;        /* working coordinate 0 multiplies a column of ones */
    int64_t *column;           /* the design's column behind each coordinate */
    double *transform;         /* dense by dense, upper triangular: user = transform working */
    double *scale;             /* user = scale working, for the coordinates from `dense` on */
    const zi_level_tie **ties; /* by coordinate, from centring slopes by level; NULL if none */
    /* Where wide factors' columns are dependent: an uneven sum of the identities among the user's
     * columns. Otherwise NULL. */
    double *dependence;
} zi_standardised_part;

typedef struct {
    int64_t size;
    zi_standardised_part parts[ZI_PREDICTORS];
    bool *aliased;    /* by working coordinate; these stay at 0 */
    double *constant; /* in each part, the coordinates whose predictor is nearest to 1 */
} zi_standardisation;

/* The weight of direction j in a sum that must show whether any of them moves a row. No simple
 * combination of these weights cancels. */
double zi_uneven_weight(int64_t j);

/* Both take `size` values; the arrays must differ. An aliased column's coefficient is 0. */
void zi_standardisation_to_user(const zi_standardisation *basis, const double *working,
                                double *user);
void zi_standardisation_to_working(const zi_standardisation *basis, const double *user,
                                   double *working);

/* Adds to `form`, a vector over the part's working coordinates, `multiple` times the linear form
 * that gives the user's coefficient behind coordinate j. */
void zi_standardisation_add_form(const zi_standardised_part *part, int64_t j, double multiple,
                                 double *form);

/* Marks the user's coefficients that change along a working direction. */
void zi_standardisation_mark_moved(const zi_standardisation *basis, const double *direction,
                                   bool *moved);

/* A working covariance in the user's coordinates. Any beyond the basis's pass through unchanged.
 * The caller checks the pool. */
zi_covariance zi_standardisation_map_covariance(const zi_standardisation *basis,
                                                const zi_covariance *working, zi_pool *pool);
