/* Failure, memory, time and the terminal. */
#include "cli.h"

#include <math.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

static bool progress_shown;

void cli_fail(const char *format, ...)
{
    cli_clear_progress();
    va_list arguments;
    va_start(arguments, format);
    fputs("zicount: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    fflush(NULL);
    _exit(EXIT_BAD_INPUT);
}

void *cli_allocate(int64_t count, size_t size)
{
    void *memory = calloc(count > 0 ? (size_t)count : 1, size);
    if (memory == NULL)
        cli_fail("out of memory");
    return memory;
}

void *cli_resize(void *array, int64_t count, size_t size)
{
    void *resized = reallocarray(array, (size_t)count, size);
    if (resized == NULL)
        cli_fail("out of memory");
    return resized;
}

double cli_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int cli_text_width(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += ((unsigned char)*text & 0xC0) != 0x80;
    return count;
}

json_t *cli_json_number(double x)
{
    return !isfinite(x)                       ? json_null()
           : x == rint(x) && fabs(x) < 0x1p53 ? json_integer((json_int_t)x)
                                              : json_real(x);
}

void cli_print_json(json_t *json)
{
    cli_clear_progress();
    if (json_dumpf(json, stdout, JSON_INDENT(1)) != 0 && !ferror(stdout))
        cli_fail("cannot write the report");
    putchar('\n');
    json_decref(json);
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
