/* What a fit's latent effects add to the predictors of a design's rows, and draws of that. */
#pragma once

#include "result/fitted_latent.h"

/* Immutable, so threads may share it. */
typedef struct zi_row_effects zi_row_effects;

typedef struct {
    double mean[ZI_DESIGN_PARTS];
    /* The covariance of the error in `mean`, beyond that which follows the parameters. */
    double error[ZI_DESIGN_PARTS][ZI_DESIGN_PARTS];
    /* The covariance of what no data have seen, as in a new group: average over it. */
    double unseen[ZI_DESIGN_PARTS][ZI_DESIGN_PARTS];
    /* The variance of what is unseen in terms that drift, which `unseen` leaves out. */
    double drift[ZI_DESIGN_PARTS];
} zi_row_effect;

/* `hyper` is NULL for the fitted values; move it along hyper_root to differentiate `unseen`.
 * `mappings` is as in zi_terms_map. */
zic_status zi_row_effects_new(zi_pool *pool, const zic_fit *fit, const zic_design *design,
                              const double *hyper, const zi_mapping *mappings,
                              zi_row_effects **effects, zic_error **error);

/* The same for a map, which is borrowed. Only with `errors`, which costs a factorisation, is a
 * row's `error` filled. */
zic_status zi_row_effects_of_map(zi_pool *pool, const zic_fit *fit, const zi_map *map, int64_t rows,
                                 bool errors, zi_row_effects **effects, zic_error **error);

const zi_map *zi_row_effects_map(const zi_row_effects *effects);

/* `loadings`, if not NULL, gains d mean / dz: the covariance's rank of values for each part. */
void zi_row_effects_at(const zi_row_effects *effects, int64_t row, zi_row_effect *effect,
                       double *loadings);

/* by_part[a * step] += (Z u)_a in one row. */
void zi_map_add_row_product(const zi_map *map, int64_t row, const double *u, double *by_part,
                            int64_t step);

/* Fills one part's column of Z H^-1 Z' for `count` rows from `first`, by a solve for each. `x` has
 * room for that many vectors of the `n` effects, and `solved` starts as zeros. */
void zi_map_solve_rows(const zi_map *map, zi_factor *factor, int64_t n, int part, int64_t first,
                       int64_t count, double *x,
                       double (*solved)[ZI_DESIGN_PARTS][ZI_DESIGN_PARTS]);

/* Adds Z effects, for one draw of a posterior, to the predictors of `count` rows from `first`.
 * Incomplete rows may get anything. */
void zi_row_effects_add_draw(const zi_row_effects *self, const float *effects, int64_t first,
                             int count, double (*predictor)[ZI_STRIDE]);

/* Draws effects for a design's rows. One thread's. */
typedef struct zi_effect_sampler zi_effect_sampler;

/* The effects of a ZI_MAP_NEW term are drawn afresh from their prior. Of a ZI_MAP_FITTED term only
 * the unseen part is drawn. `hyper` is NULL for the fitted values. */
zic_status zi_effect_sampler_new(zi_pool *pool, const zic_fit *fit, const zic_design *design,
                                 const double *hyper, const zi_mapping *mappings,
                                 zi_effect_sampler **sampler, zic_error **error);

/* Adds one draw to each part's predictor, by the design's rows. The terms that are not drawn afresh
 * stay at `effects`. */
void zi_effect_sampler_draw(zi_effect_sampler *sampler, const double *effects, zi_random *random,
                            double *const predictors[ZI_DESIGN_PARTS]);
