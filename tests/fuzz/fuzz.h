/* What the libFuzzer targets share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zicount/formula.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);                        \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* Whether a call succeeded. One that did not must have blamed its input, with a message. */
static inline int accepted(zic_status status, zic_error **error)
{
    REQUIRE(status == ZIC_OK
                ? *error == NULL
                : (status == ZIC_ERROR_DATA || status == ZIC_ERROR_FORMULA) &&
                      zic_error_status(*error) == status && *zic_error_message(*error));
    zic_error_free(*error);
    *error = NULL;
    return status == ZIC_OK;
}

typedef struct {
    int descriptor;
    char path[40];
} memory_file;

/* The input as a file, for a reader that takes a path. The caller closes it. */
static inline memory_file as_file(const uint8_t *data, size_t size)
{
    memory_file file = {.descriptor = memfd_create("input", 0)};
    REQUIRE(file.descriptor >= 0 && write(file.descriptor, data, size) == (ssize_t)size);
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}
