/* Fewer columns with the same product Z u. Where one column's index determines another's, as a
 * village does its state, the outer effect is added to the inner ones first, and rows then use only
 * those.
 */
#pragma once

#include "latent/latent.h"

/* Immutable, so threads may share it. */
typedef struct {
    zi_latent latent; /* with the columns that remain, which take folded effects */
    int64_t count;
    int32_t *inner, *outer;
} zi_folding;

zic_status zi_folding_init(zi_folding *folding, zi_pool *pool, const zi_latent *latent,
                           zic_error **error);

/* Fills the effects for the remaining columns. */
void zi_fold(const zi_folding *folding, const double *u, double *folded);

/* Turns derivatives in the folded effects into those in u. */
void zi_unfold_gradient(const zi_folding *folding, double *gradient);
