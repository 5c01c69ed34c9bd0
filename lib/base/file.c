/* Files that are replaced whole or not at all. */
#include "base/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zicount/save.h>

enum {
    MOST_TEMPORARY_NAMES = 100
};

/* Writes and closes. Where the file will be renamed, its bytes must reach the disk first. */
static bool write_all(int descriptor, const char *bytes, int64_t size, bool durable)
{
    FILE *file = fdopen(descriptor, "wb");
    if (file == NULL) {
        close(descriptor);
        return false;
    }
    bool written = fwrite(bytes, 1, (size_t)size, file) == (size_t)size && fflush(file) == 0 &&
                   (!durable || fsync(descriptor) == 0);
    return fclose(file) == 0 && written;
}

/* A new file beside `target`. Unlike mkstemp, this lets the umask set its permissions. */
static int create_temporary(const char *target, char name[PATH_MAX])
{
    const char *slash = strrchr(target, '/');
    int folder_length = slash ? (int)(slash + 1 - target) : 0;
    for (int attempt = 0; attempt < MOST_TEMPORARY_NAMES; attempt++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        int length = snprintf(name, PATH_MAX, "%.*s.zicount-%d-%ld-%d", folder_length, target,
                              (int)getpid(), now.tv_nsec, attempt);
        errno = ENAMETOOLONG;
        int descriptor =
            length < PATH_MAX ? open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
    return -1;
}

/* `old` describes the file that is replaced, or is NULL. */
static bool replace(const char *path, const struct stat *old, const char *bytes, int64_t size)
{
    /* A symbolic link stays, and what it points to is replaced. */
    char resolved[PATH_MAX], temporary[PATH_MAX];
    const char *target = old ? realpath(path, resolved) : path;
    int descriptor = target ? create_temporary(target, temporary) : -1;
    if (descriptor < 0)
        return false;
    if (old)
        fchmod(descriptor, old->st_mode & 0777);
    if (write_all(descriptor, bytes, size, true) && rename(temporary, target) == 0)
        return true;
    int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}

zic_status zic_write_file(const char *path, const char *bytes, int64_t size, zic_error **error)
{
    ZI_REQUIRE_POINTER(path);
    ZI_REQUIRE_POINTER(bytes);
    ZI_REQUIRE(size >= 0 && size < INT64_MAX / 8, "`size` (%lld) is negative or overflows",
               (long long)size);
    struct stat old;
    bool exists = stat(path, &old) == 0, written;
    if (exists && !S_ISREG(old.st_mode)) {
        /* A device or a pipe is written to, as renaming over it would remove it. */
        int descriptor = open(path, O_WRONLY | O_CLOEXEC);
        written = descriptor >= 0 && write_all(descriptor, bytes, size, false);
    } else {
        written = replace(path, exists ? &old : NULL, bytes, size);
    }
    return written           ? ZIC_OK
           : errno == ENOMEM ? ZI_OUT_OF_MEMORY(error)
                             : ZI_FAIL(error, ZIC_ERROR_IO, "cannot write %s: %m", path);
}
