#include "base/error.h"

#include "base/text.h"

#include <stdlib.h>

struct zic_error {
    zic_status status;
    char *message;
};

/* Stands in when there is no memory for the error itself. */
static const zic_error no_memory = {ZIC_ERROR_MEMORY, "out of memory"};

void zi_error_set(zic_error **error, zic_status code, const char *format, ...)
{
    if (error == NULL || *error != NULL)
        return;
    zi_text message = {0};
    va_list arguments;
    va_start(arguments, format);
    zi_text_add_list(&message, format, arguments);
    va_end(arguments);
    zi_text_blank_controls(&message, 0, true);
    zic_error *created = message.failed ? NULL : malloc(sizeof *created);
    if (created == NULL) {
        zi_text_free(&message);
        *error = (zic_error *)&no_memory;
        return;
    }
    *created = (zic_error){code, message.data};
    *error = created;
}

void zi_error_clear(zic_error **error)
{
    if (error == NULL)
        return;
    zic_error_free(*error);
    *error = NULL;
}

zic_status zic_error_status(const zic_error *error)
{
    return error ? error->status : ZIC_OK;
}

const char *zic_error_message(const zic_error *error)
{
    return error ? error->message : NULL;
}

void zic_error_free(zic_error *error)
{
    if (error == NULL || error == &no_memory)
        return;
    free(error->message);
    free(error);
}
