/* Guards the files that options write. All is checked first, so that a long run is not wasted. */
#include "options.h"

#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEFAULT_CHAINS = 4
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool find_folder(const char *path, struct stat *found)
{
    char *copy = memcpy(cli_allocate((int64_t)strlen(path) + 1, 1), path, strlen(path));
    const char *folder = dirname(copy);
    bool writable = stat(folder, found) == 0 && access(folder, W_OK) == 0;
    free(copy);
    return writable;
}

static const char *last_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* Whether writing `path` would replace `other`, which is written too if `is_output`. */
static bool would_replace(const char *path, const char *other, bool is_output)
{
    struct stat a, b;
    if (stat(path, &a) == 0)
        return S_ISREG(a.st_mode) &&
               (strcmp(other, "-") == 0 ? fstat(STDIN_FILENO, &b) : stat(other, &b)) == 0 &&
               is_same_file(&a, &b);
    return is_output && strcmp(last_name(path), last_name(other)) == 0 && find_folder(path, &a) &&
           find_folder(other, &b) && is_same_file(&a, &b);
}

static void check_writable(const char *option, const char *path)
{
    if (*path == '\0' || strcmp(path, "-") == 0)
        cli_fail("--%s takes the name of a file", option);
    struct stat found;
    bool exists = stat(path, &found) == 0;
    if (exists && S_ISDIR(found.st_mode))
        cli_fail("cannot write %s: it is a folder", path);
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT || !find_folder(path, &found))
        cli_fail("cannot write %s: %s", path, strerror(errno));
}

static void check_format(const char *option, const char *path)
{
    const char *dot = strrchr(last_name(path), '.');
    if (dot && strcasecmp(dot, ".svg") != 0 && strcasecmp(dot, ".png") != 0 &&
        strcasecmp(dot, ".pdf") != 0)
        cli_fail("--%s draws .svg, .png and .pdf files, not %s", option, dot);
}

static void hold_broken_pipe(int how)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigprocmask(how, &signals, NULL);
}

static void guard(const cli_given *output, const char *path, const cli_given *given, int count,
                  const char *const *operands)
{
    const char *name = output->option->name;
    check_writable(name, path);
    for (const char *const *operand = operands; *operand; operand++)
        if (would_replace(path, *operand, false))
            cli_fail("--%s would overwrite %s, which is an input", name, path);
    for (const cli_given *other = given; other < given + count; other++)
        if (other->option != output->option &&
            would_replace(path, other->value, other->option->writes != CLI_NO_FILE))
            cli_fail("--%s and --%s both name %s", name, other->option->name, path);
    if (output->option->writes == CLI_FIGURE)
        check_format(name, path);
}

char *cli_chain_path(const char *prefix, int64_t chain)
{
    char *path = NULL;
    if (asprintf(&path, "%s-%lld.csv", prefix, (long long)chain + 1) < 0)
        cli_fail("out of memory");
    return path;
}

void cli_guard_outputs(const cli_given *given, int count, const char *const *operands)
{
    for (const cli_given *output = given; output < given + count; output++) {
        if (output->option->writes == CLI_NO_FILE)
            continue;
        bool chained = output->option->writes == CLI_FILE_FOR_EACH_CHAIN;
        if (!chained)
            guard(output, output->value, given, count, operands);
        for (int64_t k = 0; chained && k < cli_integer("chains", DEFAULT_CHAINS, 1, 1000); k++) {
            char *path = cli_chain_path(output->value, k);
            guard(output, path, given, count, operands);
            free(path);
        }
        /* A report that is piped into `head` must not cost its files. */
        hold_broken_pipe(SIG_BLOCK);
    }
}

static struct {
    char *bytes;
    size_t size;
} pending;

FILE *cli_create(void)
{
    FILE *stream = open_memstream(&pending.bytes, &pending.size);
    if (stream == NULL)
        cli_fail("out of memory");
    return stream;
}

void cli_commit(FILE *stream, const char *path)
{
    if (ferror(stream) | fclose(stream))
        cli_fail("out of memory");
    CHECK(zic_write_file(path, pending.bytes, (int64_t)pending.size, &error));
    free(pending.bytes);
}

void cli_finish_outputs(void)
{
    bool failed = fflush(stdout) != 0 || ferror(stdout);
    hold_broken_pipe(SIG_UNBLOCK);
    if (failed)
        cli_fail("cannot write the output");
}
