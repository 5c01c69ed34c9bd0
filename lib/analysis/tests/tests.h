/* The inside of a table of tests. */
#pragma once

#include "base/pool.h"
#include "base/text.h"

#include <zicount/tests.h>

enum {
    ZI_TEST_VALUES = ZIC_TEST_RESIDUAL_DF + 1
};

typedef struct {
    const char *name;
    int32_t part, reference;
    double values[ZI_TEST_VALUES];
} zi_test;

struct zic_tests {
    zi_pool pool;
    const char *title;
    int64_t count;
    zi_test *rows;
};

/* An empty table with room for `most` tests. `title` is a constant. */
zic_status zi_tests_new(const char *title, int64_t most, zic_tests **tests, zic_error **error);

/* Appends a test, whose name is copied. A failure stays in the table's pool. */
zi_test *zi_tests_add(zic_tests *tests, const char *name, int32_t part);

/* Sets a test's statistic, and its p-value from a normal or chi-square reference. */
void zi_test_set(zi_test *test, double statistic, double df, int32_t reference);

/* Ends a public call: hands the table over if all went well, and frees it otherwise. */
zic_status zi_tests_deliver(zic_tests *made, zic_status status, zic_tests **tests,
                            zic_error **error);

/* The p-value of a statistic; NaN for the references that need a simulation. */
double zi_reference_p(int32_t reference, double statistic, double df);

/* Adds a p-value, flush right in `width` characters. */
void zi_text_add_p(zi_text *text, int width, double p, int32_t reference);

/* Adds a statistic likewise, with `decimals` unless it is very large; blanks for NaN. */
void zi_text_add_statistic(zi_text *text, int width, int decimals, double x);

/* Words for a reference, such as "chi-square". */
const char *zi_reference_words(int32_t reference);
