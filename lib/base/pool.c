#include "base/pool.h"

#include "base/arena.h"
#include "base/text.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    ALIGNMENT = 64,
    HUGE_PAGE = 2 << 20,
    LEAST_ROOM = 64 << 10 /* of a rewound pool, which spares most work any growth */
};

struct zi_allocation {
    struct zi_allocation *older;
    void (*release)(void *object);
    void *object;
    int64_t bytes;
    /* In the room that zi_pool_rewind keeps, the first byte that is free; otherwise NULL. */
    char *spare;
};

static char *align_up(char *address, size_t alignment)
{
    return address + (-(uintptr_t)address & (alignment - 1));
}

static char *memory_of(struct zi_allocation *allocation)
{
    return align_up((char *)(allocation + 1), ALIGNMENT);
}

/* `bytes` is negative if it has overflowed. */
static void *allocate(zi_pool *pool, int64_t bytes)
{
    struct zi_allocation *allocation = NULL;
    if (bytes >= 0)
        allocation = malloc(sizeof *allocation + ALIGNMENT + (size_t)bytes);
    if (allocation == NULL) {
        pool->failed = true;
        return NULL;
    }
    *allocation = (struct zi_allocation){.older = pool->newest, .bytes = bytes};
    pool->newest = allocation;
    char *memory = memory_of(allocation);
    /* Faulting a large array in by small pages costs more than a pass over it. */
    if (bytes >= 2 * (int64_t)HUGE_PAGE) {
        char *page = align_up(memory, HUGE_PAGE);
        madvise(page, (size_t)((memory + bytes - page) & -HUGE_PAGE), MADV_HUGEPAGE);
    }
    return memory;
}

void *zi_pool_alloc_raw(zi_pool *pool, int64_t count, size_t size)
{
    int64_t bytes = 0;
    if (count < 0 || __builtin_mul_overflow(count, size, &bytes) || bytes >= INT64_MAX / 2)
        return allocate(pool, -1);
    struct zi_allocation *room = pool->newest;
    if (room == NULL || room->spare == NULL || bytes > memory_of(room) + room->bytes - room->spare)
        return allocate(pool, bytes);
    char *memory = room->spare;
    room->spare = align_up(memory + bytes, ALIGNMENT);
    return memory;
}

void *zi_pool_alloc(zi_pool *pool, int64_t count, size_t size)
{
    void *memory = zi_pool_alloc_raw(pool, count, size);
    return memory ? memset(memory, 0, (size_t)count * size) : NULL;
}

void *zi_pool_copy(zi_pool *pool, const void *source, int64_t count, size_t size)
{
    void *memory = zi_pool_alloc_raw(pool, count, size);
    return memory && count > 0 ? memcpy(memory, source, (size_t)count * size) : memory;
}

char *zi_pool_string(zi_pool *pool, const char *string)
{
    return zi_pool_copy(pool, string, (int64_t)strlen(string) + 1, 1);
}

char *zi_pool_format(zi_pool *pool, const char *format, ...)
{
    zi_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    zi_text_add_list(&text, format, arguments);
    va_end(arguments);
    pool->failed |= text.failed;
    char *string = text.failed ? NULL : zi_pool_string(pool, text.data);
    zi_text_free(&text);
    return string;
}

void zi_pool_defer(zi_pool *pool, void (*release)(void *object), void *object)
{
    if (allocate(pool, 0) == NULL) {
        release(object);
        return;
    }
    pool->newest->release = release;
    pool->newest->object = object;
}

void zi_pool_free(zi_pool *pool)
{
    struct zi_allocation *allocation = pool->newest;
    *pool = (zi_pool){0};
    while (allocation) {
        struct zi_allocation *older = allocation->older;
        if (allocation->release)
            allocation->release(allocation->object);
        free(allocation);
        allocation = older;
    }
}

void zi_pool_rewind(zi_pool *pool)
{
    if (pool->newest == NULL || pool->newest->spare == NULL) {
        int64_t bytes = LEAST_ROOM;
        for (const struct zi_allocation *held = pool->newest; held; held = held->older)
            bytes += (held->bytes + ALIGNMENT - 1) & -ALIGNMENT;
        zi_pool_free(pool);
        allocate(pool, bytes);
    }
    /* Without the room, the pool is an ordinary one. */
    pool->failed = false;
    if (pool->newest)
        pool->newest->spare = memory_of(pool->newest);
}

void *zi_pool_new_handle(size_t size)
{
    zi_pool pool = {0};
    zi_pool *handle = zi_pool_alloc(&pool, 1, size);
    if (handle)
        *handle = pool;
    return handle;
}
