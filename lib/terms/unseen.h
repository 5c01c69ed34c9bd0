/* The joint distribution of what a map's fitted effects do not determine, for sums over rows and
 * for draws. It is linear in the map's `unseen_size` independent standard normals. */
#pragma once

#include "terms/term.h"

/* A factor of a product, whose value in a row is its map's columns times effects with the precision
 * Q, plus its unseen columns times standard normals. */
typedef struct {
    const zi_term *term;
    const double *hyper;
    zi_map map;
} zi_unseen_factor;

/* In a product of two such values every part is unseen but that of effects with effects. So each
 * unseen normal of one factor brings a fresh draw of the other's whole field. */
typedef struct zi_unseen_product {
    zi_unseen_factor factors[2];
    const double *sd; /* by row, before the term is multiplied by any covariate */
} zi_unseen_product;

/* The number of standard normals behind it. */
int64_t zi_unseen_product_size(const zi_unseen_product *product);

/* One thread's. */
typedef struct zi_unseen zi_unseen;

/* The map is borrowed. */
zic_status zi_unseen_new(zi_pool *pool, const zi_map *map, zi_unseen **unseen, zic_error **error);

/* Sets the gradient in the standard normals of the sum, over `count` listed rows, of their slopes
 * times their predictors. That in a trend's drift goes to `drift` instead, unless that is NULL.
 * Both must come as zeros. */
void zi_unseen_gradient(zi_unseen *unseen, const int64_t *rows, int64_t count,
                        double *const slopes[ZI_DESIGN_PARTS], double *gradient, double *drift);

/* Adds the values at these standard normals, which it overwrites, to each part's predictor. */
void zi_unseen_add_values(zi_unseen *unseen, double *normals, int64_t rows,
                          double *const predictors[ZI_DESIGN_PARTS]);
