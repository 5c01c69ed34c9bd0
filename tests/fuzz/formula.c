/* Any formula gives an error, or a design that its saved recipe and its own terms make again. */
#include "data/derive.h"
#include "data/recipe.h"
#include "fuzz.h"

#include <math.h>

enum {
    ROWS = 8
};

static const char csv[] =
    "y,x,t,f,g,odd name,n\n0,0.5,1,a,u,1,4\n2,1.5,2,b,u,0,NA\n1,2.5,4,c,v,1,5\n"
    "0,-1,1,a,v,0,6\n7,3,2,b,u,1,7\n3,0,4,c,,0,8\n0,9,1,a,u,1,9\n1,4,2,b,v,0,3\n";

static void require_same(const zic_design *a, const zic_design *b)
{
    REQUIRE(a->latent_count == b->latent_count);
    for (int32_t part = 0; part < ZI_DESIGN_PARTS; part++) {
        REQUIRE(a->parts[part].width == b->parts[part].width);
        for (int64_t j = 0; j < zi_min(a->parts[part].width, 64); j++) {
            double x[ROWS], y[ROWS];
            REQUIRE(zic_design_column(a, part, j, x, ROWS, NULL) == ZIC_OK);
            REQUIRE(zic_design_column(b, part, j, y, ROWS, NULL) == ZIC_OK);
            for (int i = 0; i < ROWS; i++)
                REQUIRE(x[i] == y[i] || isnan(x[i]) || isnan(y[i]));
        }
    }
}

static void apply_saved(const zic_design *design, zi_pool *pool)
{
    json_t *json = NULL;
    zi_recipe *recipe = NULL;
    zic_design *again = NULL;
    zic_error *error = NULL;
    REQUIRE(zi_recipe_to_json(design->recipe, &json, NULL) == ZIC_OK);
    REQUIRE(zi_recipe_from_json(json, pool, &recipe, NULL) == ZIC_OK);
    if (accepted(zi_recipe_apply(recipe, design->table, &again, &error), &error))
        require_same(design, again);
    zic_design_free(again);
    json_decref(json);
}

static void derive(const zic_design *design, zi_pool *pool)
{
    static bool all[ZI_MAX_COLUMNS];
    memset(all, true, sizeof all);
    zic_design *changed = NULL;
    zic_error *error = NULL;
    if (accepted(zi_design_subset(design, (const bool *[]){all, all, all}, &changed, &error),
                 &error))
        REQUIRE(changed->parts[0].width == design->parts[0].width);
    zic_design_free(changed);
    const zi_covariate *covariates = NULL;
    int64_t count = 0;
    REQUIRE(zi_design_covariates(design, pool, &covariates, &count, NULL) == ZIC_OK);
    for (int64_t k = 0; k < zi_min(count, 2); k++) {
        const zi_covariate *c = &covariates[k];
        if (c->values == NULL)
            accepted(zi_design_with_level(design, c->name, c->labels[0], &changed, &error), &error);
        else if (accepted(zi_design_with_values(design, c->name, c->values, &changed, &error),
                          &error))
            require_same(design, changed);
        zic_design_free(changed);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static zic_table *table;
    REQUIRE(table || zic_table_parse_csv(csv, sizeof csv - 1, NULL, &table, NULL) == ZIC_OK);
    zi_pool pool = {0};
    zic_error *error = NULL;
    zic_design *design = NULL;
    char *text = ZI_NEW(&pool, char, (int64_t)size + 1);
    REQUIRE(text != NULL);
    memcpy(text, data, size);
    if (accepted(zic_design_from_formula(table, text, &design, &error), &error)) {
        apply_saved(design, &pool);
        derive(design, &pool);
    }
    zic_design_free(design);
    zi_pool_free(&pool);
    return 0;
}
