/* Independent groups: the sets of rows that share no latent effect with any other. */
#pragma once

#include "latent/latent.h"

/* Numbers the groups as the rows first meet them, so that all models of the same rows agree, and
 * returns their count. A row that is not fitted, or an effect that no row reaches, gets -1. Failure
 * shows in the pool. */
int64_t zi_latent_number_groups(const zi_latent *latent, int64_t rows, zi_pool *pool,
                                int64_t *of_row, int64_t *of_effect);

enum {
    ZI_NO_INNER_LEVEL = INT32_MAX
};

/* The levels of nesting below the independent groups, from the innermost. */
typedef struct {
    int32_t count;
    const int32_t **of_slot; /* by level: each slot's group, as a number below the effects' count */
    int32_t *of_effect;      /* its level, or ZI_NO_INNER_LEVEL */
    int64_t *slot_of_effect; /* one that its group holds, if it has a level */
} zi_inner_levels;

/* There are none unless all the terms are groups, each within the next. Failure shows in the pool.
 */
zi_inner_levels zi_latent_find_inner_levels(const zi_latent *latent, zi_pool *pool);

/* Gives the groups their sampling weights, if there are any, as group_weights.h describes. It
 * changes the weights of `model`, which is the latent part's. */
zic_status zi_latent_weigh_groups(zi_latent *latent, zi_blocked_rows *model,
                                  const zic_design *design, zi_pool *pool, zic_error **error);

/* Sets the groups' own weights aside, so that each counts once, and puts them back. Both change the
 * model, so an engine must then be made anew. */
void zi_latent_defer_group_weights(zi_latent *latent);
void zi_latent_restore_group_weights(zi_latent *latent);
