/* What the libFuzzer targets share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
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
