/* Independent groups: the sets of rows that share no latent effect with any other. */
#pragma once

#include "latent/latent.h"

/* Numbers the groups as the rows first meet them, so that all models of the same rows agree, and
 * returns their count. A row that is not fitted, or an effect that no row reaches, gets -1. Failure
 * shows in the pool. */
int64_t zi_latent_number_groups(const zi_latent *latent, int64_t rows, zi_pool *pool,
                                int64_t *of_row, int64_t *of_effect);

/* Under sampling weights, makes the marginal log-likelihood the pseudo-likelihood of Rabe-Hesketh
 * and Skrondal (2006),
 *
 *     sum_g w_g log integral prod_i p(y_i | u)^(w_i|g) p(u) du,
 *
 * by scaling the weights of `model`, which is the latent part's, and setting the groups' own. */
zic_status zi_latent_weigh_groups(zi_latent *latent, zi_blocked_rows *model,
                                  const zic_design *design, zi_pool *pool, zic_error **error);

/* Sets the groups' own weights aside, and puts them back. */
void zi_latent_defer_group_weights(zi_latent *latent);
void zi_latent_restore_group_weights(zi_latent *latent);
