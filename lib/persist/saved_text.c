/* Saved fits in memory and in files. */
#include "persist/saved.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zicount/save.h>

/* Seventeen significant digits, Jansson's default, restore any double. */
static const size_t dump_flags = JSON_INDENT(1);

static int append_text(const char *bytes, size_t size, void *context)
{
    zi_text *text = context;
    zi_text_add_bytes(text, bytes, (int64_t)size);
    return text->failed ? -1 : 0;
}

zic_status zic_fit_to_json(const zic_fit *fit, char *buffer, int64_t capacity, int64_t *needed,
                           zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    json_t *document = NULL;
    ZI_CHECK(zi_fit_to_document(fit, &document, error));
    /* Not json_dumps, whose memory is the host's if that has replaced Jansson's allocator. */
    zi_text text = {0};
    text.failed = json_dump_callback(document, append_text, &text, dump_flags) != 0;
    json_decref(document);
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
    return read_parsed(json_loadb(text, (size_t)length, JSON_REJECT_DUPLICATES, &fault), &fault,
                       length, fit, error);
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
    json_t *document = json_load_callback(read_some, file, JSON_REJECT_DUPLICATES, &fault);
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

/* Writes and closes. Where the file will be renamed, its bytes must reach the disk first. */
static bool write_document(const json_t *document, int descriptor, bool durable)
{
    FILE *file = fdopen(descriptor, "wb");
    if (file == NULL) {
        close(descriptor);
        return false;
    }
    bool written = json_dumpf(document, file, dump_flags) == 0 && fputc('\n', file) != EOF &&
                   fflush(file) == 0 && (!durable || fsync(descriptor) == 0);
    return fclose(file) == 0 && written;
}

/* A new file beside `target`. Unlike mkstemp, this lets the umask set its permissions. */
static int create_temporary(const char *target, zi_pool *pool, const char **name)
{
    const char *slash = strrchr(target, '/');
    int folder_length = slash ? (int)(slash + 1 - target) : 0;
    for (int attempt = 0; attempt < 100; attempt++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        *name = zi_pool_format(pool, "%.*s.zicount-%d-%ld-%d", folder_length, target, (int)getpid(),
                               now.tv_nsec, attempt);
        errno = ENOMEM;
        int descriptor = *name ? open(*name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
    return -1;
}

/* `old` describes the file that is replaced, or is NULL. */
static zic_status replace_file(const json_t *document, const char *path, const struct stat *old,
                               zic_error **error)
{
    /* A symbolic link stays, and what it points to is replaced. */
    char resolved[PATH_MAX];
    const char *target = old ? realpath(path, resolved) : path, *temporary = NULL;
    zi_pool pool = {0};
    int descriptor = target ? create_temporary(target, &pool, &temporary) : -1;
    if (descriptor >= 0 && old)
        fchmod(descriptor, old->st_mode & 0777);
    bool saved = descriptor >= 0 && write_document(document, descriptor, true) &&
                 rename(temporary, target) == 0;
    zic_status status = saved ? ZIC_OK : fail_on_file("write", path, error);
    if (!saved && descriptor >= 0)
        unlink(temporary);
    zi_pool_free(&pool);
    return status;
}

zic_status zic_fit_save(const zic_fit *fit, const char *path, zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(path);
    json_t *document = NULL;
    ZI_CHECK(zi_fit_to_document(fit, &document, error));
    zic_status status;
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        /* A device or a pipe is written to, as renaming over it would remove it. */
        int descriptor = open(path, O_WRONLY | O_CLOEXEC);
        bool written = descriptor >= 0 && write_document(document, descriptor, false);
        status = written ? ZIC_OK : fail_on_file("write", path, error);
    } else {
        status = replace_file(document, path, exists ? &old : NULL, error);
    }
    json_decref(document);
    return status;
}
