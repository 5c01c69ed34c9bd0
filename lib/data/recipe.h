/* What turns a table into a design. It is immutable, and shared by designs and fits. */
#pragma once

#include "data/design.h"

#include <jansson.h>

/* Keeps a recipe, which may be NULL, for as long as `pool` lives, and returns it. */
zi_recipe *zi_recipe_share(zi_recipe *recipe, zi_pool *pool);

/* The formula, as the user wrote it. */
const char *zi_recipe_formula(const zi_recipe *recipe);

/* Whether there is a recipe, and it stacks several responses. The table of its designs then has
 * each row once for each response. */
bool zi_recipe_is_joint(const zi_recipe *recipe);

/* Builds the design of new data, with the fitted columns, offsets and latent terms. The response,
 * weights and trials are each there only if the table has their numeric columns. An unseen level
 * of a fixed term is an error. The design has no geometry. */
zic_status zi_recipe_apply(zi_recipe *recipe, const zic_table *table, zic_design **design,
                           zic_error **error);

/* A JSON object that restores the recipe exactly, when dumped with Jansson's default precision. */
zic_status zi_recipe_to_json(const zi_recipe *recipe, json_t **json, zic_error **error);

/* Restores a recipe that lives as long as `pool`. Damage is ZIC_ERROR_DATA. The caller must still
 * check that an applied design has as many columns and latent terms as its fit. */
zic_status zi_recipe_from_json(const json_t *json, zi_pool *pool, zi_recipe **recipe,
                               zic_error **error);
