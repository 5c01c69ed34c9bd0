/* Objects by name. */
#pragma once

#include "data/dictionary.h"

/* Starts as {{pool}}. Item k has the name names.keys[k]. */
typedef struct {
    zi_dictionary names;
    const void **items;
} zi_registry;

/* NULL if there is no such item. */
static inline const void *zi_registry_get(const zi_registry *registry, const char *name)
{
    int32_t key = zi_dictionary_find_string(&registry->names, name);
    return key < 0 || registry->items == NULL ? NULL : registry->items[key];
}

/* Copies the name, but not the item. */
static inline zic_status zi_registry_put(zi_registry *registry, const char *name, const void *item,
                                         zic_error **error)
{
    zi_pool *pool = registry->names.pool;
    const void **items =
        zi_pool_extend(pool, (const void *)registry->items, registry->names.count, sizeof item);
    int32_t key = items ? zi_dictionary_add_string(&registry->names, name) : -1;
    if (key < 0)
        return ZI_OUT_OF_MEMORY(error);
    items[key] = item;
    registry->items = items;
    return ZI_POOL_STATUS(pool, error);
}
