/* What every test program includes: cmocka, and assertions on statuses and numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <zicount/zicount.h>

#include <math.h>

/* A file of the checkout, such as SOURCE_PATH("examples/data/biochemists.csv"). */
#define SOURCE_PATH(path) TEST_SOURCE_DIR "/" path

/* Both take a call whose last argument is `&error`, which they declare. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        zic_error *error = NULL;                                                                   \
        zic_status returned = (call);                                                              \
        check_status(returned, error, ZIC_OK, NULL, __FILE__, __LINE__);                           \
    } while (0)

/* The call fails with `status`, and its message holds `words`. */
#define assert_fails(call, status, words)                                                          \
    do {                                                                                           \
        zic_error *error = NULL;                                                                   \
        zic_status returned = (call);                                                              \
        check_status(returned, error, (status), (words), __FILE__, __LINE__);                      \
    } while (0)

/* |actual - expected| <= tolerance; equal infinities pass, and NaN never does. */
#define assert_near(actual, expected, tolerance)                                                   \
    check_near((actual), (expected), (tolerance), #actual, __FILE__, __LINE__)

/* The same, with a tolerance relative to |expected|. */
#define assert_relative(actual, expected, tolerance)                                               \
    assert_near(actual, expected, (tolerance)*fabs(expected))

/* Defines main. GSL's error handler, which the library must never reach, then fails the test. */
#define TEST_MAIN(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, forbid_gsl_errors, NULL);                             \
    }

#define TEST(function) cmocka_unit_test(function)

void check_status(zic_status returned, zic_error *error, zic_status expected, const char *words,
                  const char *file, int line);
void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line);
int forbid_gsl_errors(void **state);
