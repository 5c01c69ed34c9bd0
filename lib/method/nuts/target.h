/* The posterior as the sampler sees it: a density over the working coefficients and the
 * hyperparameters, some of them warped, and then the reparameterisation's z. */
#pragma once

#include "latent/folding.h"
#include "latent/joint_prior.h"
#include "method/nuts/metric.h"
#include "method/nuts/range_table.h"
#include "method/nuts/reparameterisation.h"
#include "method/nuts/warp.h"

/* Immutable, so threads may share it. */
typedef struct {
    const zi_blocked_rows *model;
    const zi_latent
        *latent; /* NULL without latent terms, and then there is no reparameterisation */
    const zi_prior *prior;
    zi_reparameterisation reparameterisation;
    zi_folding folding;
    int64_t effect_count;
    bool weighted;  /* some row has a weight other than 1 */
    zi_warp *warps; /* by the prior's coordinates */
    /* The normal approximation to the warped coordinates: their mode, and a square root of their
     * covariance. */
    double *mode, *root;
} zi_nuts_target;

/* A step that factorises at more than this cost loses to more steps that do not. */
enum {
    ZI_MOST_STEP_UPDATES = 1500000
};

/* Finds the mode, by Laplace's method if there are latent terms. `most_updates` is as for
 * zi_reparameterisation_init. */
zic_status zi_nuts_target_init(zi_nuts_target *target, zi_pool *pool, const zi_blocked_rows *model,
                               const zi_latent *latent, const zi_prior *prior, int64_t most_updates,
                               zi_team *team, zic_error **error);

/* One thread's. */
typedef struct {
    const zi_nuts_target *target;
    double *x, *u;     /* the prior's coordinates and the effects, at the last point */
    zic_status status; /* the first failure of a term, which also rejects its point */
    /* The rest is private. */
    zi_block_work *block;
    zi_count_table table;
    zi_precisions precisions;
    zi_range_table *range_tables;
    zi_warped *warped;
    zi_reparameterisation_work reparameterisation;
    double *folded, *u_gradient;
} zi_nuts_target_work;

zic_status zi_nuts_target_work_init(zi_nuts_target_work *work, zi_pool *pool,
                                    const zi_nuts_target *target, zic_error **error);

zi_density zi_nuts_target_density(zi_nuts_target_work *work);

/* Sets `x` and `u` from a point of the density. */
void zi_nuts_target_locate(zi_nuts_target_work *work, const double *point);
