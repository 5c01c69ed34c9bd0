/* Failure, memory, time and the terminal. */
#include "cli.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static bool progress_shown;

char *cli_with_flags(const char *text)
{
    static const char opening[] = "the option `", setting[] = " set to";
    char *copy = cli_allocate((int64_t)strlen(text) + 1, 1), *end = copy;
    while (*text) {
        const char *name =
            strncasecmp(text, opening, strlen(opening)) ? "" : text + strlen(opening);
        size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");
        if (name[length] != '`') {
            *end++ = *text++;
            continue;
        }
        end = mempcpy(stpcpy(end, "--"), name, length);
        text = name + length + 1;
        text += strncmp(text, setting, strlen(setting)) ? 0 : strlen(setting);
    }
    return copy;
}

static __attribute__((noreturn)) void stop(const char *message)
{
    cli_clear_progress();
    fputs("zicount: ", stderr);
    /* The command's own messages may quote a label or a path, which must not reach a terminal as
     * an order. */
    for (const char *c = message; *c; c++)
        fputc((unsigned char)*c < ' ' && *c != '\n' ? ' ' : *c, stderr);
    fprintf(stderr, "%s\n", cli_label_advice(message));
    fflush(NULL);
    _exit(EXIT_BAD_INPUT);
}

void cli_fail(const char *format, ...)
{
    char *message = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    stop(length < 0 ? "out of memory" : cli_with_flags(message));
}

void *cli_allocate(int64_t count, size_t size)
{
    void *memory = calloc(count > 0 ? (size_t)count : 1, size);
    if (memory == NULL)
        stop("out of memory");
    return memory;
}

void *cli_resize(void *array, int64_t count, size_t size)
{
    void *resized = reallocarray(array, (size_t)count, size);
    if (resized == NULL)
        stop("out of memory");
    return resized;
}

double cli_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int32_t cli_progress(void *payload, const char *stage, double fraction)
{
    static double started, last;
    double now = cli_seconds();
    started = started > 0 ? started : now;
    if (now - started < 0.5 || now - last < 0.1 || !isatty(STDERR_FILENO))
        return 0;
    last = now;
    progress_shown = true;
    fprintf(stderr, "\r\033[K%s, %.0f s", stage, now - started);
    if (!isnan(fraction))
        fprintf(stderr, ", %.0f%%", 100 * fraction);
    return 0;
}

void cli_clear_progress(void)
{
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}
