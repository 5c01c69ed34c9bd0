/* How errors start and travel. */
#pragma once

#include <zicount/core.h>

#include <stddef.h>

/* Records the first error only, so that the cause is not overwritten by its consequences. */
__attribute__((format(printf, 3, 4))) void zi_error_set(zic_error **error, zic_status code,
                                                        const char *format, ...);

/* Drops a recorded error, so that the work may go on or another may take its place. */
void zi_error_clear(zic_error **error);

/* An expression that records an error and has its code as value. */
#define ZI_FAIL(error, code, ...) (zi_error_set((error), (code), __VA_ARGS__), (zic_status)(code))

#define ZI_OUT_OF_MEMORY(error) ZI_FAIL(error, ZIC_ERROR_MEMORY, "out of memory")

/* For functions with a `status` variable and an `out` label. */
#define ZI_TRY(call)                                                                               \
    do {                                                                                           \
        status = (call);                                                                           \
        if (status != ZIC_OK)                                                                      \
            goto out;                                                                              \
    } while (0)

/* For functions with nothing to clean up. */
#define ZI_CHECK(call)                                                                             \
    do {                                                                                           \
        zic_status checked = (call);                                                               \
        if (checked != ZIC_OK)                                                                     \
            return checked;                                                                        \
    } while (0)

/* Argument checks at the top of a public function, which has an `error` parameter. */
#define ZI_REQUIRE(condition, ...)                                                                 \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return ZI_FAIL(error, ZIC_ERROR_ARGUMENT, __VA_ARGS__);                                \
    } while (0)

#define ZI_REQUIRE_POINTER(argument)                                                               \
    ZI_REQUIRE((argument) != NULL, "%s: `%s` is NULL", __func__, #argument)

#define ZI_REQUIRE_LENGTH(argument, expected)                                                      \
    ZI_REQUIRE((argument) == (expected), "%s: `%s` is %lld, but must be %lld", __func__,           \
               #argument, (long long)(argument), (long long)(expected))
