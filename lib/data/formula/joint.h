/* Several responses, as in mvbind(a, b) ~ x + (1 | site), fitted as one by stacking them.
 *
 * The table is repeated once for each response, with a factor `response` that says which, and the
 * formula is rewritten so that each response has its own coefficients. Nothing after the design
 * knows that there are several. */
#pragma once

#include "data/formula/memory.h"

#define ZI_RESPONSE_COLUMN "response"
#define ZI_ROW_COLUMN "row"

static inline bool zi_syntax_is_joint(const zi_syntax *syntax)
{
    return syntax->response && zi_node_is_call(syntax->response, "mvbind");
}

/* Replaces a joint formula by the one that it stands for on the stacked table. One that mentions
 * `response` is taken as it is written, so the result stands for itself. */
zic_status zi_joint_rewrite(zi_pool *pool, zi_syntax *syntax, zic_error **error);

/* The stacked table, which lives as long as `pool`. Its responses are in a column named by the
 * whole call, and `row` numbers the original rows. A table that is stacked already is returned as
 * it is: unless the recipe is `learning`, that is any with a column `response`. */
zic_status zi_joint_stack(zi_recipe *recipe, const zic_table *table, bool learning, zi_pool *pool,
                          const zic_table **stacked, zic_error **error);
