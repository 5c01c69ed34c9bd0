#include "data/recipe.h"

#include <stdatomic.h>

struct zi_recipe {
    zi_pool pool;
    atomic_int_fast64_t owners;
    const char *formula;
};

static void release(void *object)
{
    zi_recipe *recipe = object;
    if (--recipe->owners == 0)
        zi_pool_free(&recipe->pool);
}

zi_recipe *zi_recipe_share(zi_recipe *recipe, zi_pool *pool)
{
    if (recipe == NULL)
        return NULL;
    recipe->owners++;
    zi_pool_defer(pool, release, recipe);
    return pool->failed ? NULL : recipe;
}

const char *zi_recipe_formula(const zi_recipe *recipe)
{
    return recipe->formula;
}
