/* A table as a recipe sees it. */
#pragma once

#include "data/formula/memory.h"
#include "data/table.h"

/* Has every view give a weight of 0 to the rows in which a condition does not hold. */
zic_status zi_recipe_set_domain(zi_recipe *recipe, const char *condition, zic_error **error);

/* Adds the names of the columns that a recipe which has learnt may read. The caller checks the
 * dictionary's pool. */
void zi_recipe_list_columns(const zi_recipe *recipe, zi_dictionary *names);

/* The `time_unit` that a column had in the fitted rows. */
int32_t zi_recipe_time_unit(const zi_recipe *recipe, const char *name);

/* Gives the columns that a recipe uses its own spelling of their names, and their types. A recipe
 * that is `learning` notes which are dates, and any other brings them to the units that it noted.
 * The view copies no other column, and lives as long as `pool`. */
zic_status zi_recipe_view(zi_recipe *recipe, const zic_table *table, bool learning, zi_pool *pool,
                          const zic_table **view, zic_error **error);
