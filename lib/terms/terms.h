/* The latent terms of a model, numbered as one. */
#pragma once

#include "base/team.h"
#include "density/kernel.h"
#include "terms/term.h"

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

/* The design's terms that enter a predictor of the law. `pool` should be the fit's.
 * `team` is polled, and may be NULL. */
zic_status zi_terms_create(zi_terms *terms, zi_pool *pool, const zi_response_distribution *law,
                           const zic_design *design, int coordinates, zi_team *team,
                           zic_error **error);

/* Whether the knots or the mesh of some term might prove too coarse. */
bool zi_terms_are_refinable(const zi_terms *terms);

/* Numbers terms that exist already; both arrays are borrowed. A method can so add a term of its
 * own, with no statement, such as the fixed effects under a Gaussian prior. */
zic_status zi_terms_join(zi_terms *terms, zi_pool *pool, int64_t count, const zi_term *list,
                         const int64_t *statement, zic_error **error);

/* The terms' own orders of elimination as one; NULL if none has any, or if the pool fails. */
const int32_t *zi_terms_order(const zi_terms *terms, zi_pool *pool);

void zi_terms_natural(const zi_terms *terms, const double *hyper, double *natural);

/* How a term enters a map. */
typedef enum {
    ZI_MAP_FITTED,
    ZI_MAP_NEW, /* as with zi_term_kind's `all_new` */
    ZI_MAP_OMITTED
} zi_mapping;

/* The maps of all the terms as one, as in zi_term_kind. A term without a statement gets NULL
 * for one. `mappings` is by term, or NULL for ZI_MAP_FITTED throughout. */
zic_status zi_terms_map(const zi_terms *terms, const zic_design *design, const double *hyper,
                        const zi_mapping *mappings, zi_pool *pool, zi_map *map, zic_error **error);

/* Turns all the terms' effects into the user's. */
void zi_terms_to_user(const zi_terms *terms, double *effects);

/* sums += weight times the squares of the user's effects. */
void zi_terms_add_squares(const zi_terms *terms, double weight, const double *effects,
                          double *sums);

/* sums += weight times the variances of the user's effects, from the covariance of the terms'. */
void zi_terms_add_variances(const zi_terms *terms, double weight, const zi_pattern *pattern,
                            const double *covariance, double *sums);
