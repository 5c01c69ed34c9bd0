/* The posterior of the coefficients and effects given the outer coordinates, which are the
 * hyperparameters and whatever else is too far from normal to be treated with the coefficients. */
#pragma once

#include "latent/joint_prior.h"
#include "method/inla/row_quadrature.h"

/* A unimodal distribution's mean lies within sqrt(3) standard deviations of its mode (Johnson and
 * Rogers 1951). That bounds the first-order shifts, which have no bound of their own. */
static const double zi_mean_from_mode = 1.7320508075688772;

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
    double *axis_sd; /* of each axis, over that which the curvature gives */
    double *effect_mean, *effect_root;

    /* The sizes of the corrections: the largest shift of one axis by the others, in standard
     * deviations, and what the rows' quadrature added to `log_density`. */
    double interaction, row_gain;

    /* For passes over the rows. */
    const zi_count_table *tabulated;
    zi_row_quadrature *rows;

    /* The rest is private. */
    bool always_clipped;
    double *axes, *curvature, *axis_gradient, *trial;
    struct zi_inla_path *path;
} zi_inla_conditional;

/* Coordinates that are neither `outer` nor aliased are inner. */
zic_status zi_inla_conditional_init(zi_inla_conditional *conditional, zi_pool *pool,
                                    zi_laplace *laplace, const zi_prior *prior, const bool *outer,
                                    zic_error **error);

/* After a search with the clipping: keeps it for every point if the plain approximation is
 * unreliable at the mode `x`. Otherwise only unreliable points are clipped. */
zic_status zi_inla_conditional_choose_clipping(zi_inla_conditional *conditional, const double *x,
                                               zic_error **error);

/* Takes the outer coordinates of `start`, and searches from its inner ones. */
zic_status zi_inla_conditional_move(zi_inla_conditional *conditional, const double *start,
                                    zic_error **error);

/* The caller checks the pool. */
struct zi_inla_path *zi_inla_path_new(zi_pool *pool, const zi_inla_conditional *conditional);

/* Takes a conditional whose roots are those of the curvature at `x`, where the log posterior has
 * the gradient `axis_gradient` in z, and replaces that normal by the moments of the true shape. */
zic_status zi_inla_conditional_correct(zi_inla_conditional *conditional, zic_error **error);
