/* Saved fits in memory and in files. */
#include "persist/saved.h"

#include <errno.h>
#include <stdio.h>
#include <zicount/save.h>

/* A failure of memory while writing shows in the text. */
static zic_status write_text(const zic_fit *fit, zi_text *text, zic_error **error)
{
    json_t *document = NULL;
    ZI_CHECK(zi_fit_to_document(fit, &document, error));
    zi_json_write(document, JSON_INDENT(1), text);
    json_decref(document);
    return ZIC_OK;
}

zic_status zic_fit_to_json(const zic_fit *fit, char *buffer, int64_t capacity, int64_t *needed,
                           zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    zi_text text = {0};
    ZI_CHECK(write_text(fit, &text, error));
    return zi_text_deliver(&text, buffer, capacity, needed, error);
}

/* Takes over the result of parsing `length` bytes, which is negative if the end was not reached. */
static zic_status read_parsed(json_t *document, const json_error_t *fault, int64_t length,
                              zic_fit **fit, zic_error **error)
{
    /* Jansson reports some failed allocations as no error, or as one of syntax. */
    if (document == NULL && (errno == ENOMEM || fault->text[0] == '\0'))
        return ZI_OUT_OF_MEMORY(error);
    /* To Jansson, a cut inside a number or a word is a fault of syntax. */
    if (document == NULL)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "this is not a saved model, or it is damaged: the JSON %s at line %d",
                       json_error_code(fault) == json_error_premature_end_of_input ||
                               fault->position == length
                           ? "ends early"
                           : "is invalid",
                       fault->line);
    zic_status status = zi_fit_from_document(document, fit, error);
    json_decref(document);
    return status;
}

zic_status zic_fit_from_json(const char *text, int64_t length, zic_fit **fit, zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    *fit = NULL;
    ZI_REQUIRE_POINTER(text);
    ZI_REQUIRE(length >= 0, "`length` is %lld, but must not be negative", (long long)length);
    json_error_t fault;
    errno = 0;
    locale_t host = zi_locale_enter();
    json_t *document = json_loadb(text, (size_t)length, JSON_REJECT_DUPLICATES, &fault);
    zi_locale_leave(host);
    return read_parsed(document, &fault, length, fit, error);
}

static zic_status fail_on_file(const char *action, const char *path, zic_error **error)
{
    if (errno == ENOMEM)
        return ZI_OUT_OF_MEMORY(error);
    return ZI_FAIL(error, ZIC_ERROR_IO, "cannot %s %s: %m", action, path);
}

static size_t read_some(void *buffer, size_t size, void *file)
{
    return fread(buffer, 1, size, file);
}

zic_status zic_fit_load(const char *path, zic_fit **fit, zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    *fit = NULL;
    ZI_REQUIRE_POINTER(path);
    FILE *file = fopen(path, "rbe");
    if (file == NULL)
        return fail_on_file("open", path, error);
    json_error_t fault;
    errno = 0;
    locale_t host = zi_locale_enter();
    json_t *document = json_load_callback(read_some, file, JSON_REJECT_DUPLICATES, &fault);
    zi_locale_leave(host);
    zic_error *cause = NULL;
    zic_status status =
        document == NULL && ferror(file)
            ? fail_on_file("read", path, error)
            : read_parsed(document, &fault, feof(file) ? ftell(file) : -1, fit, &cause);
    if (cause)
        zi_error_set(error, status, "%s: %s", path, zic_error_message(cause));
    zic_error_free(cause);
    fclose(file);
    return status;
}

zic_status zic_fit_save(const zic_fit *fit, const char *path, zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(path);
    zi_text text = {0};
    ZI_CHECK(write_text(fit, &text, error));
    zi_text_add_bytes(&text, "\n", 1);
    zic_status status =
        text.failed ? ZI_OUT_OF_MEMORY(error) : zic_write_file(path, text.data, text.length, error);
    zi_text_free(&text);
    return status;
}
