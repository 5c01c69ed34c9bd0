#include "support.h"

#include <gsl/gsl_errno.h>
#include <stdbool.h>
#include <string.h>

void check_status(zic_status returned, zic_error *error, zic_status expected, const char *words,
                  const char *file, int line)
{
    const char *message = error ? zic_error_message(error) : "";
    bool met = returned == expected && zic_error_status(error) == expected &&
               (words == NULL || strstr(message, words) != NULL);
    if (!met)
        print_error("status %d \"%s\", expected %d \"%s\"\n", returned, message, expected,
                    words ? words : "");
    zic_error_free(error);
    if (!met)
        _fail(file, line);
}

void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line)
{
    if (actual == expected || fabs(actual - expected) <= tolerance)
        return;
    print_error("%s is %.17g, expected %.17g within %g\n", what, actual, expected, tolerance);
    _fail(file, line);
}

static void fail_on_gsl_error(const char *reason, const char *file, int line, int code)
{
    fail_msg("GSL's error handler fired at %s:%d: %s", file, line, reason);
}

int forbid_gsl_errors(void **state)
{
    gsl_set_error_handler(fail_on_gsl_error);
    return 0;
}
