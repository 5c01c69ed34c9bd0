/* The integrated nested Laplace approximation: a weighted sum of slices. */
#pragma once

#include "method/inla/conditional.h"

typedef struct {
    zi_inla_conditional slice;
    bool on_grid, converged;
    bool follows_zeros; /* the grid covers every coefficient of an inflation */
    int64_t outer_count, iterations;
    int64_t points, failures; /* slices that were summed, and that could not be found */
    double total, heaviest, log_marginal;

    /* Gets each slice with its weight; the weights sum to `total`. */
    zic_status (*visit)(void *context, const zi_inla_conditional *slice, double weight,
                        zic_error **error);
    void *context;

    /* x moves by layout z, where z is standard normal at the mode and spans the outer coordinates.
     */
    double *layout;

    /* The rest is private. */
    double *start, log_volume, reference;
    double *scales;             /* the width of the slices' density along each axis of z */
    double *last_z, *last_mode; /* of the last slice that was found */
} zi_inla;

/* Finds the mode and lays out the integration, by a ZIC_INTEGRATION value. */
zic_status zi_inla_init(zi_inla *inla, zi_pool *pool, zi_laplace *laplace, const zi_prior *prior,
                        int32_t integration, zic_error **error);

/* Visits the slices, once `visit` is set. */
zic_status zi_inla_integrate(zi_inla *inla, zic_error **error);

/* For the rules of integration. */

enum {
    ZI_MOST_GRID_DIMENSIONS = 6
};

/* Moves the slice to the standardised point z. */
zic_status zi_inla_move(zi_inla *inla, const double *z, zic_error **error);

/* Adds the present slice, as standing for a volume of z. */
zic_status zi_inla_add(zi_inla *inla, double log_volume, zic_error **error);

zic_status zi_inla_sum_grid(zi_inla *inla, zi_pool *pool, zic_error **error);
zic_status zi_inla_sum_composite(zi_inla *inla, zi_pool *pool, zic_error **error);
