/* What turns a table into a design. It is immutable, and shared by designs and fits. */
#pragma once

#include "data/design.h"

/* Keeps a recipe, which may be NULL, for as long as `pool` lives, and returns it. */
zi_recipe *zi_recipe_share(zi_recipe *recipe, zi_pool *pool);

/* The formula, as the user wrote it. */
const char *zi_recipe_formula(const zi_recipe *recipe);
