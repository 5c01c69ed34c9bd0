/* Allocation. A handle or a function owns a pool, takes its arrays from it and frees them at once.
 */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <string.h>

/* Starts as {0}. `failed` stays set, so one check serves a run of allocations. Not thread-safe. */
typedef struct {
    struct zi_allocation *newest;
    bool failed;
} zi_pool;

/* Zeroed memory on a 64-byte boundary; NULL if it cannot be had or its size overflows. */
void *zi_pool_alloc(zi_pool *pool, int64_t count, size_t size);

/* The same without zeroing, for large arrays that are about to be filled. */
void *zi_pool_alloc_raw(zi_pool *pool, int64_t count, size_t size);

void *zi_pool_copy(zi_pool *pool, const void *source, int64_t count, size_t size);
char *zi_pool_string(zi_pool *pool, const char *string);
__attribute__((format(printf, 2, 3))) char *zi_pool_format(zi_pool *pool, const char *format, ...);

/* Has zi_pool_free call `release(object)`, newest first. If that cannot be recorded, the object is
 * released at once and the pool has failed. */
void zi_pool_defer(zi_pool *pool, void (*release)(void *object), void *object);

/* Frees everything and resets the pool, which may itself lie in one of its allocations. */
void zi_pool_free(zi_pool *pool);

/* A zeroed handle whose first member is the pool that owns it. */
void *zi_pool_new_handle(size_t size);

#define ZI_NEW(pool, type, count) ((type *)zi_pool_alloc((pool), (count), sizeof(type)))
#define ZI_NEW_RAW(pool, type, count) ((type *)zi_pool_alloc_raw((pool), (count), sizeof(type)))
#define ZI_POOL_STATUS(pool, error) ((pool)->failed ? ZI_OUT_OF_MEMORY(error) : ZIC_OK)

#define ZI_LENGTH(array) ((int64_t)(sizeof(array) / sizeof((array)[0])))

static inline int64_t zi_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t zi_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Whether `count` elements of a caller's array, `stride` apart, can be addressed. */
static inline bool zi_is_addressable(int64_t count, int64_t stride)
{
    int64_t span;
    return !__builtin_mul_overflow(count, stride, &span) && span < INT64_MAX / 16 &&
           span > INT64_MIN / 16;
}

static inline void zi_copy(double *target, const double *source, int64_t count)
{
    memcpy(target, source, (size_t)count * sizeof *target);
}

static inline void zi_fill(double *target, double value, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        target[i] = value;
}
