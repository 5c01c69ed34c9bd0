/* The maps of a model's latent terms, joined to its slots, and their precisions. */
#pragma once

#include "likelihood/block.h"
#include "terms/terms.h"

/* Immutable, so threads may share it. */
typedef struct {
    const zi_blocked_rows *model;
    const zi_terms *terms;
    /* By slot, padding included, with indices through all the terms. Here an index is never
     * negative: nothing is a value of 0. */
    int64_t column_count;
    zi_z_column *columns;
    bool enters[ZI_PREDICTORS];
    bool *frozen; /* the aliased ones among the basis's coordinates and the hyperparameters */
    /* The sampling weights of groups, as in latent/group_weights.h; NULL if there are none. */
    const struct zi_group_weights *group_weights;
    /* Those in force: the independent groups', and the copies of the groups within them. */
    const double *group_weight_by_slot, *group_weight_by_effect;
    const double *copies_by_slot, *copies_by_effect;
} zi_latent;

zic_status zi_latent_init(zi_latent *latent, zi_pool *pool, const zi_blocked_rows *model,
                          const zi_terms *terms, const zic_design *design, zic_error **error);

static inline double zi_latent_copies(const zi_latent *latent, int64_t slot)
{
    return latent->copies_by_slot ? latent->copies_by_slot[slot] : 1;
}

/* Those of a term's effect. */
static inline double zi_latent_effect_copies(const zi_latent *latent, int64_t term, int64_t effect)
{
    const double *copies = latent->copies_by_effect;
    return copies ? copies[latent->terms->first_effect[term] + effect] : 1;
}

/* zi_block_rows, with the effects `u` added to the predictors. */
zi_rows zi_latent_rows(const zi_latent *latent, int64_t block, const double *working,
                       const double *u, const zi_count_table *table, zi_block_work *work);

/* target += Z u, for one predictor of a block. */
void zi_latent_add_product(const zi_latent *latent, int64_t block, int predictor, const double *u,
                           double *target);

/* gradient += Z' v, for one predictor of a block. */
void zi_latent_add_gradient(const zi_latent *latent, int64_t block, int predictor, const double *v,
                            double *gradient);

/* The terms' precisions at one point. Each thread has its own. */
typedef struct {
    const zi_terms *terms;
    zi_precision *q; /* by term */
    double log_det;  /* NaN rejects the point */
} zi_precisions;

zic_status zi_precisions_init(zi_precisions *precisions, zi_pool *pool, const zi_terms *terms,
                              zic_error **error);

zic_status zi_precisions_update(zi_precisions *precisions, const double *hyper, bool slopes,
                                zic_error **error);

/* gradient -= Q u. */
void zi_precisions_add_gradient(const zi_precisions *precisions, const double *u, double *gradient);

/* Returns log p(u) = (log det Q - u' Q u) / 2, without its 2 pi, and adds its derivatives to
 * whichever gradients are not NULL. That of the hyperparameters needs the slopes. */
double zi_precisions_log_density(const zi_precisions *precisions, const double *u,
                                 double *u_gradient, double *hyper_gradient);
