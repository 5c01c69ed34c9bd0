/* A slice of the posterior: the coefficients and effects given the outer coordinates, which are the
 * hyperparameters and whatever else is too far from normal to be treated with the coefficients. */
#pragma once

#include "estimate/laplace.h"
#include "estimate/prior.h"

/* With z of mean 0, variance 1 and the given skewness, in independent coordinates,
 *
 *     x = mean + root z,    u = effect_mean + effect_root z + N(0, H^-1). */
typedef struct {
    zi_laplace *laplace; /* left at `x`, with its covariance selected */
    const zi_prior *prior;
    int64_t size, effects, rank;
    int64_t *inner; /* `rank` coordinates */

    double log_density; /* of the outer coordinates and the data; minus infinity if it failed */
    double *x;          /* near the conditional mode */
    double *mode;       /* one Newton step further */
    zi_derivatives at;  /* of the log posterior at `x` */
    double *mean, *root, *skewness;
    double *effect_mean, *effect_root;

    /* For passes over the rows. */
    const zi_count_table *tabulated;
    struct zi_tilted *tilted;

    /* The rest is private. */
    bool always_guarded;
    double *axes, *curvature, *pull, *trial;
    struct zi_path *path;
} zi_slice;

/* Coordinates that are neither `outer` nor aliased are inner. */
zic_status zi_slice_init(zi_slice *slice, zi_pool *pool, zi_laplace *laplace, const zi_prior *prior,
                         const bool *outer, zic_error **error);

/* After a search with the guard: keeps it for every slice if the plain approximation is strained at
 * the mode `x`. Otherwise only strained slices are guarded. */
zic_status zi_slice_choose_guard(zi_slice *slice, const double *x, zic_error **error);

/* Takes the outer coordinates of `start`, and searches from its inner ones. */
zic_status zi_slice_move(zi_slice *slice, const double *start, zic_error **error);

/* The caller checks the pool. */
struct zi_path *zi_path_new(zi_pool *pool, const zi_slice *slice);

/* Takes a slice whose roots are those of the curvature at `x`, where the log posterior has the
 * gradient `pull` in z, and replaces that normal by the moments of the true shape. */
zic_status zi_slice_correct(zi_slice *slice, zic_error **error);
