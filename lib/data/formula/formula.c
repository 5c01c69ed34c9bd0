/* The public formula, and the designs that first learn from a table. */
#include "data/formula/frame.h"
#include "data/formula/view.h"

#include <zicount/survey.h>

struct zic_formula {
    zi_pool pool;
    const char *text, *weights, *trials, *domain;
    int32_t weight_kind;
    zi_registry references;
};

zic_status zic_formula_new(const char *text, zic_formula **formula, zic_error **error)
{
    ZI_REQUIRE_POINTER(formula);
    *formula = NULL;
    ZI_REQUIRE_POINTER(text);
    zic_formula *created = zi_pool_new_handle(sizeof *created);
    if (created == NULL)
        return ZI_OUT_OF_MEMORY(error);
    zi_syntax syntax = {0};
    zic_status status = zi_syntax_parse(&created->pool, text, &syntax, error);
    created->text = syntax.text;
    created->references.names.pool = &created->pool;
    if (status == ZIC_OK)
        *formula = created;
    else
        zic_formula_free(created);
    return status;
}

void zic_formula_free(zic_formula *formula)
{
    if (formula)
        zi_pool_free(&formula->pool);
}

static zic_status set_name(zi_pool *pool, const char *name, const char **target, zic_error **error)
{
    pool->failed = false;
    const char *copy = name ? zi_pool_string(pool, name) : NULL;
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *target = copy;
    return ZIC_OK;
}

zic_status zic_formula_set_weights(zic_formula *formula, int32_t kind, const char *column,
                                   zic_error **error)
{
    ZI_REQUIRE_POINTER(formula);
    ZI_CHECK(zi_require_weight_kind(kind, error));
    ZI_CHECK(set_name(&formula->pool, column, &formula->weights, error));
    formula->weight_kind = kind;
    return ZIC_OK;
}

zic_status zic_formula_set_trials(zic_formula *formula, const char *column, zic_error **error)
{
    ZI_REQUIRE_POINTER(formula);
    return set_name(&formula->pool, column, &formula->trials, error);
}

zic_status zic_formula_set_domain(zic_formula *formula, const char *condition, zic_error **error)
{
    ZI_REQUIRE_POINTER(formula);
    return set_name(&formula->pool, condition, &formula->domain, error);
}

zic_status zic_formula_set_reference(zic_formula *formula, const char *column, const char *level,
                                     zic_error **error)
{
    ZI_REQUIRE_POINTER(formula);
    ZI_REQUIRE_POINTER(column);
    ZI_REQUIRE_POINTER(level);
    const char *copy = NULL;
    ZI_CHECK(set_name(&formula->pool, level, &copy, error));
    return zi_registry_put(&formula->references, column, copy, error);
}

/* Lists the reference levels under the names that their columns have in a table. */
static zic_status find_references(const zi_registry *stated, const zic_table *table,
                                  zi_registry *found, zic_error **error)
{
    for (int32_t k = 0; k < stated->names.count; k++) {
        int64_t column;
        ZI_CHECK(zic_table_find_column(table, stated->names.keys[k].bytes, &column, error));
        ZI_CHECK(zi_registry_put(found, table->columns[column].name, stated->items[k], error));
    }
    return ZIC_OK;
}

/* A reference level that nothing took would silently leave the default in place. */
static zic_status require_references(const zic_design *design, const zi_dictionary *columns,
                                     zic_error **error)
{
    zic_status status = ZIC_OK;
    zi_pool pool = {0};
    const zi_covariate *covariates = NULL;
    int64_t count = 0, column;
    if (columns->count > 0)
        ZI_TRY(zi_design_covariates(design, &pool, &covariates, &count, error));
    for (const zi_key *name = columns->keys;
         columns->count && name < columns->keys + columns->count; name++) {
        ZI_TRY(zic_table_find_column(design->table, name->bytes, &column, error));
        bool taken = false;
        for (int64_t c = 0; c < count; c++)
            taken |= covariates[c].values == NULL && strcmp(covariates[c].name, name->bytes) == 0;
        if (!taken && design->table->columns[column].numbers)
            ZI_TRY(ZI_FAIL(error, ZIC_ERROR_FORMULA,
                           "`%s` is given a reference level, but is numeric; write factor(%s)",
                           name->bytes, name->bytes));
    }
out:
    zi_pool_free(&pool);
    return status;
}

zic_status zic_design_from_table(const zic_table *table, const zic_formula *formula,
                                 zic_design **design, zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    *design = NULL;
    ZI_REQUIRE_POINTER(table);
    ZI_REQUIRE_POINTER(formula);
    zic_status status;
    zi_pool owned = {0}, scratch = {0};
    zic_design *built = NULL;
    zi_registry references = {{&scratch}};
    zi_frame frame = {.references = &references, .error = error};
    ZI_TRY(zi_recipe_new(&owned, formula->text, &frame.recipe, error));
    ZI_TRY(set_name(&frame.recipe->pool, formula->weights, &frame.recipe->weights, error));
    ZI_TRY(set_name(&frame.recipe->pool, formula->trials, &frame.recipe->trials, error));
    bool sampled = formula->weight_kind == ZIC_WEIGHTS_SAMPLING;
    frame.recipe->weight_kind = sampled ? ZIC_WEIGHTS_SAMPLING : ZIC_WEIGHTS_FREQUENCY;
    if (formula->domain)
        ZI_TRY(zi_recipe_set_domain(frame.recipe, formula->domain, error));
    ZI_TRY(zi_recipe_view(frame.recipe, table, true, &owned, &frame.table, error));
    ZI_TRY(find_references(&formula->references, frame.table, &references, error));
    ZI_TRY(zi_frame_build(&frame, NULL, &owned, &built));
    ZI_TRY(require_references(built, &references.names, error));
    if (formula->weight_kind == ZIC_WEIGHTS_FREQUENCY)
        built->whole_weights = built->weights.data;
    *design = built;
    built = NULL;
out:
    zic_design_free(built);
    zi_pool_free(&owned);
    zi_pool_free(&scratch);
    return status;
}

zic_status zic_design_from_formula(const zic_table *table, const char *formula, zic_design **design,
                                   zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    *design = NULL;
    ZI_REQUIRE_POINTER(formula);
    return zic_design_from_table(table, &(zic_formula){.text = formula}, design, error);
}

const char *zic_design_formula(const zic_design *design)
{
    return design && design->recipe ? zi_recipe_formula(design->recipe) : NULL;
}
