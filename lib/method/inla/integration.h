/* The integrated nested Laplace approximation: a weighted sum of points. */
#pragma once

#include "method/inla/conditional.h"

typedef struct {
    zi_inla_conditional conditional;
    bool on_grid, converged;
    bool follows_zeros; /* the grid covers every coefficient of an inflation */
    int64_t outer_count, iterations;
    int64_t points, failures; /* points that were summed, and that could not be found */
    double total, heaviest, log_marginal;
    /* Of a composite design: the standard deviation, over its points, of the log of their density
     * over that of the normal which it assumes. */
    double misfit;

    /* Gets each point with its weight; the weights sum to `total`. */
    zic_status (*visit)(void *context, const zi_inla_conditional *conditional, double weight,
                        zic_error **error);
    void *context;

    /* x moves by layout z, where z is standard normal at the mode and spans the outer coordinates.
     */
    double *layout;

    double *last_z, *last_mode; /* of the last point that was found */

    /* The rest is private. */
    double *start, log_volume, reference;
    double *scales; /* the width of the points' density along each axis of z */
} zi_inla;

/* Finds the mode and lays out the integration, by a ZIC_INTEGRATION value. `refining` asks for a
 * grid over the coordinates that a composite design would have. */
zic_status zi_inla_init(zi_inla *inla, zi_pool *pool, zi_laplace *laplace, const zi_prior *prior,
                        int32_t integration, bool refining, zic_error **error);

/* Visits the points, once `visit` is set. If all fail, the log marginal is not finite. */
zic_status zi_inla_integrate(zi_inla *inla, zic_error **error);

/* Whether a grid is worth its cost, now that a composite design has proved too rough. */
bool zi_inla_affords_refinement(const zi_inla *inla);

/* For the rules of integration. */

enum {
    ZI_MOST_GRID_DIMENSIONS = 6
};

/* Moves the conditional to the standardised point z. */
zic_status zi_inla_move(zi_inla *inla, const double *z, zic_error **error);

/* Adds the present point, as standing for a volume of z. */
zic_status zi_inla_add(zi_inla *inla, double log_volume, zic_error **error);

zic_status zi_inla_sum_grid(zi_inla *inla, zi_pool *pool, zic_error **error);
zic_status zi_inla_sum_composite(zi_inla *inla, zi_pool *pool, zic_error **error);
