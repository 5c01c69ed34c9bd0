/* The latent terms of a model, and their maps joined to its slots. */
#pragma once

#include "latent/term.h"
#include "likelihood/block.h"

/* Effects are numbered through all the terms in turn, and so are hyperparameters. */
typedef struct {
    int64_t count, size, hyper_count;
    const zi_term *terms;
    const int64_t *statement;                  /* each term's place in design->latent, or -1 */
    const int64_t *first_effect, *first_hyper; /* count + 1 of each */
    const zi_hyper *hypers;
    zi_constraints constraints;
    bool omits[ZI_DESIGN_PARTS]; /* parts that the law lacks, whose effects are left out */
} zi_terms;

/* The design's terms that enter a predictor of the law. `pool` should be the fit's. */
zic_status zi_terms_create(zi_terms *terms, zi_pool *pool, const zi_law *law,
                           const zic_design *design, int coordinates, zic_error **error);

/* Numbers terms that exist already; both arrays are borrowed. A method can so add a term of its
 * own, with no statement, such as the fixed effects under a Gaussian prior. */
zic_status zi_terms_join(zi_terms *terms, zi_pool *pool, int64_t count, const zi_term *list,
                         const int64_t *statement, zic_error **error);

/* The terms' own orders of elimination as one; NULL if none has any, or if the pool fails. */
const int32_t *zi_terms_order(const zi_terms *terms, zi_pool *pool);

void zi_terms_natural(const zi_terms *terms, const double *hyper, double *natural);

/* The maps of all the terms as one, as in zi_term_kind. A term without a statement gets NULL
 * for one. */
zic_status zi_terms_map(const zi_terms *terms, const zic_design *design, const double *hyper,
                        bool all_new, zi_pool *pool, zi_map *map, zic_error **error);

/* Immutable, so threads may share it. */
typedef struct {
    const zi_model *model;
    const zi_terms *terms;
    /* By slot, padding included, with indices through all the terms. Here an index is never
     * negative: nothing is a value of 0. */
    int64_t link_count;
    zi_link *links;
    bool enters[ZI_PREDICTORS];
    bool *frozen; /* the aliased ones among the basis's coordinates and the hyperparameters */
} zi_latent;

zic_status zi_latent_init(zi_latent *latent, zi_pool *pool, const zi_model *model,
                          const zi_terms *terms, const zic_design *design, zic_error **error);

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
