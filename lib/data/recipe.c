#include "base/json.h"
#include "data/formula/joint.h"
#include "data/formula/memory.h"

static const char *const memory_keys[ZI_MEMORIES] = {"factors", "groupings", "constants"};

static void release(void *object)
{
    zi_recipe *recipe = object;
    if (recipe->sharers-- == 0)
        zi_pool_free(&recipe->pool);
}

zi_recipe *zi_recipe_share(zi_recipe *recipe, zi_pool *pool)
{
    if (recipe == NULL)
        return NULL;
    recipe->sharers++;
    zi_pool_defer(pool, release, recipe);
    return pool->failed ? NULL : recipe;
}

const char *zi_recipe_formula(const zi_recipe *recipe)
{
    return recipe->written;
}

zic_status zi_recipe_new(zi_pool *pool, const char *formula, zi_recipe **recipe, zic_error **error)
{
    zi_recipe *created = zi_pool_new_handle(sizeof *created);
    if (created == NULL)
        return ZI_OUT_OF_MEMORY(error);
    zi_pool_defer(pool, release, created);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int role = 0; role < ZI_MEMORIES; role++)
        created->memory[role].names.pool = &created->pool;
    *recipe = created;
    ZI_CHECK(zi_syntax_parse(&created->pool, formula, &created->syntax, error));
    created->written = created->syntax.text;
    return zi_syntax_is_joint(&created->syntax)
               ? zi_joint_rewrite(&created->pool, &created->syntax, error)
               : ZIC_OK;
}

static const char **copy_labels(zi_pool *pool, const char *const *labels, int64_t count)
{
    int64_t bytes = 0;
    for (int64_t k = 0; k < count; k++)
        bytes += (int64_t)strlen(labels[k]) + 1;
    const char **copies = ZI_NEW_RAW(pool, const char *, count);
    char *text = ZI_NEW_RAW(pool, char, bytes);
    for (int64_t k = 0; k < count && !pool->failed; k++) {
        copies[k] = text;
        text = stpcpy(text, labels[k]) + 1;
    }
    return copies;
}

zic_status zi_recipe_remember(zi_recipe *recipe, zi_role role, const zi_levels *levels,
                              zic_error **error)
{
    zi_pool *pool = &recipe->pool;
    zi_levels copy = {zi_pool_string(pool, levels->name), levels->count};
    if (levels->labels)
        copy.labels = copy_labels(pool, levels->labels, levels->count);
    if (levels->numbers)
        copy.numbers = zi_pool_copy(pool, levels->numbers, levels->count, sizeof(double));
    return zi_registry_put(&recipe->memory[role], levels->name,
                           zi_pool_copy(pool, &copy, 1, sizeof copy), error);
}

static json_t *save_levels(const zi_levels *levels)
{
    json_t *json =
        json_pack("{s:s, s:I}", "name", levels->name, "count", (json_int_t)levels->count);
    if (levels->labels)
        zi_json_set(&json, "labels", zi_json_strings(levels->labels, levels->count));
    if (levels->numbers)
        zi_json_set(&json, "numbers", zi_json_numbers(levels->numbers, levels->count));
    return json;
}

zic_status zi_recipe_to_json(const zi_recipe *recipe, json_t **json, zic_error **error)
{
    *json = json_pack("{s:s, s:i}", "formula", recipe->written, "weight_kind", recipe->weight_kind);
    if (recipe->weights)
        zi_json_set(json, "weights", json_string(recipe->weights));
    if (recipe->trials)
        zi_json_set(json, "trials", json_string(recipe->trials));
    for (int role = 0; role < ZI_MEMORIES; role++) {
        json_t *list = json_array();
        for (int32_t k = 0; k < recipe->memory[role].names.count; k++)
            zi_json_append(&list, save_levels(recipe->memory[role].items[k]));
        zi_json_set(json, memory_keys[role], list);
    }
    return *json ? ZIC_OK : ZI_OUT_OF_MEMORY(error);
}

static zic_status load_memory(zi_json_reader *reader, const json_t *json, zi_recipe *recipe,
                              zi_role role)
{
    const json_t *list = zi_json_read_member(reader, json, memory_keys[role], JSON_ARRAY);
    for (size_t k = 0; k < json_array_size(list); k++) {
        const json_t *item = json_array_get(list, k);
        zi_levels levels = {zi_json_read_string(reader, item, "name")};
        levels.count = zi_json_read_integer(reader, item, "count", role != ZI_CONSTANTS, INT32_MAX);
        if (role != ZI_CONSTANTS || json_object_get(item, "labels"))
            levels.labels = zi_json_read_strings(reader, item, "labels", levels.count);
        if (json_object_get(item, "numbers"))
            levels.numbers = zi_json_read_numbers(reader, item, "numbers", levels.count);
        ZI_CHECK(reader->status);
        ZI_CHECK(zi_registry_put(&recipe->memory[role], levels.name,
                                 zi_pool_copy(reader->pool, &levels, 1, sizeof levels),
                                 reader->error));
    }
    return reader->status;
}

zic_status zi_recipe_from_json(const json_t *json, zi_pool *pool, zi_recipe **recipe,
                               zic_error **error)
{
    zi_json_reader reader = {pool, error};
    const char *formula = zi_json_read_string(&reader, json, "formula");
    ZI_CHECK(reader.status);
    zic_status status = zi_recipe_new(pool, formula, recipe, NULL);
    if (status == ZIC_ERROR_MEMORY)
        return ZI_OUT_OF_MEMORY(error);
    if (!zi_json_expect(&reader, status == ZIC_OK, "formula"))
        return reader.status;
    zi_recipe *self = *recipe;
    reader.pool = &self->pool;
    self->weight_kind = (int32_t)zi_json_read_integer(&reader, json, "weight_kind",
                                                      ZIC_WEIGHTS_FREQUENCY, ZIC_WEIGHTS_SAMPLING);
    if (json_object_get(json, "weights"))
        self->weights = zi_json_read_string(&reader, json, "weights");
    if (json_object_get(json, "trials"))
        self->trials = zi_json_read_string(&reader, json, "trials");
    for (zi_role role = 0; role < ZI_MEMORIES; role++)
        ZI_CHECK(load_memory(&reader, json, self, role));
    return ZIC_OK;
}

bool zi_recipe_is_joint(const zi_recipe *recipe)
{
    return recipe && zi_syntax_is_joint(&recipe->syntax);
}
