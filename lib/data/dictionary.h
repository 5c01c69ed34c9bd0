/* Numbers distinct byte strings in order of arrival. */
#pragma once

#include "base/pool.h"

typedef struct {
    const char *bytes; /* a copy, aligned for int32_t and followed by a NUL */
    uint32_t length, hash;
} zi_key;

/* Starts as {pool}, and takes all its memory from there. */
typedef struct {
    zi_pool *pool;
    int32_t count, capacity;
    zi_key *keys;
    int32_t *slots; /* twice `capacity`; each is 0, or a key's number plus 1 */
    char *spare;
    int64_t spare_bytes;
} zi_dictionary;

/* The key's number, or -1 if it is absent. */
int32_t zi_dictionary_find(const zi_dictionary *dictionary, const void *bytes, int64_t length);

/* The key's number, which is new if it is the old `count`; -1 if the pool has failed. */
int32_t zi_dictionary_add(zi_dictionary *dictionary, const void *bytes, int64_t length);

static inline int32_t zi_dictionary_find_string(const zi_dictionary *dictionary, const char *string)
{
    return zi_dictionary_find(dictionary, string, (int64_t)strlen(string));
}

static inline int32_t zi_dictionary_add_string(zi_dictionary *dictionary, const char *string)
{
    return zi_dictionary_add(dictionary, string, (int64_t)strlen(string));
}

/* Returns `array`, or a longer copy of its `count` elements, with room for one more. It serves
 * arrays that start as NULL and grow by this call alone. NULL if the pool has failed. */
void *zi_pool_extend(zi_pool *pool, const void *array, int64_t count, size_t size);
