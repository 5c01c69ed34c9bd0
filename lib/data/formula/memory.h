/* The inside of a recipe: a formula, and what it learnt from the rows first given to it. */
#pragma once

#include "data/formula/syntax.h"
#include "data/recipe.h"
#include "data/registry.h"

/* What a variable serves as. One column may be a fixed factor and a grouping at once. */
typedef enum {
    ZI_ROLE_FIXED,
    ZI_ROLE_LATENT,
    ZI_ROLES,
    ZI_CONSTANTS = ZI_ROLES, /* of scale(), poly() and the like, and the columns of a dot */
    ZI_MEMORIES
} zi_role;

struct zi_recipe {
    zi_pool pool;
    atomic_int_fast64_t sharers; /* owners beyond the first */
    const char *written; /* the formula, of which the syntax is a rewriting if it is joint */
    zi_syntax syntax;
    const char *weights, *trials; /* columns; may be NULL */
    int32_t weight_kind;
    /* By label: zi_levels without codes, whose labels or numbers may be NULL. */
    zi_registry memory[ZI_MEMORIES];
};

/* Parses a formula into a recipe that has learnt nothing, and lives as long as `pool`. */
zic_status zi_recipe_new(zi_pool *pool, const char *formula, zi_recipe **recipe, zic_error **error);

/* Copies labels and numbers into a recipe that is not yet shared. */
zic_status zi_recipe_remember(zi_recipe *recipe, zi_role role, const zi_levels *levels,
                              zic_error **error);
