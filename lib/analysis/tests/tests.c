/* Builds, reads and prints a table of tests. */
#include "analysis/tests/tests.h"

#include "density/test_tails.h"

#include <math.h>

static const struct {
    const char *name, *words;
} references[] = {
    [ZIC_REFERENCE_NONE] = {"none", "no valid p-value"},
    [ZIC_REFERENCE_NORMAL] = {"normal", "normal"},
    [ZIC_REFERENCE_NORMAL_UPPER] = {"normal_upper", "normal, one-sided"},
    [ZIC_REFERENCE_CHI_SQUARE] = {"chi_square", "chi-square"},
    [ZIC_REFERENCE_MIXTURE] = {"chi_square_mixture", "chi-square mixture"},
    [ZIC_REFERENCE_BOOTSTRAP] = {"bootstrap", "parametric bootstrap"},
    [ZIC_REFERENCE_BEYOND_BOOTSTRAP] = {"beyond_bootstrap", "beyond a bootstrap's reach"},
    [ZIC_REFERENCE_F] = {"f", "F"},
    [ZIC_REFERENCE_T] = {"t", "t"},
};

const char *zic_reference_name(int32_t reference)
{
    return reference >= 0 && reference < ZI_LENGTH(references) ? references[reference].name : NULL;
}

const char *zi_reference_words(int32_t reference)
{
    return references[reference].words;
}

double zi_reference_p(int32_t reference, double statistic, double df)
{
    switch (reference) {
    case ZIC_REFERENCE_NORMAL:
        return 2 * zi_normal_tail(fabs(statistic));
    case ZIC_REFERENCE_NORMAL_UPPER:
        return zi_normal_tail(statistic);
    case ZIC_REFERENCE_CHI_SQUARE:
        return zi_chi_square_tail(statistic, df);
    case ZIC_REFERENCE_MIXTURE:
        return (zi_chi_square_tail(statistic, df - 1) + zi_chi_square_tail(statistic, df)) / 2;
    default:
        return NAN;
    }
}

zic_status zi_tests_new(const char *title, int64_t most, zic_tests **tests, zic_error **error)
{
    zic_tests *self = *tests = zi_pool_new_handle(sizeof *self);
    if (self == NULL)
        return ZI_OUT_OF_MEMORY(error);
    self->title = title;
    self->rows = ZI_NEW(&self->pool, zi_test, most);
    return ZI_POOL_STATUS(&self->pool, error);
}

zi_test *zi_tests_add(zic_tests *tests, const char *name, int32_t part)
{
    zi_test *test = &tests->rows[tests->count++];
    test->name = zi_pool_string(&tests->pool, name);
    test->part = part;
    zi_fill(test->values, NAN, ZI_TEST_VALUES);
    return test;
}

void zi_test_set(zi_test *test, double statistic, double df, int32_t reference)
{
    test->values[ZIC_TEST_STATISTIC] = statistic;
    test->values[ZIC_TEST_DF] = df;
    test->values[ZIC_TEST_P] = zi_reference_p(reference, statistic, df);
    test->reference = isnan(statistic) ? ZIC_REFERENCE_NONE : reference;
}

zic_status zi_tests_deliver(zic_tests *made, zic_status status, zic_tests **tests,
                            zic_error **error)
{
    if (status == ZIC_OK)
        status = ZI_POOL_STATUS(&made->pool, error);
    if (status == ZIC_OK)
        *tests = made;
    else
        zic_tests_free(made);
    return status;
}

void zic_tests_free(zic_tests *tests)
{
    if (tests)
        zi_pool_free(&tests->pool);
}

int64_t zic_tests_count(const zic_tests *tests)
{
    return tests ? tests->count : -1;
}

static bool has_test(const zic_tests *tests, int64_t index)
{
    return tests && index >= 0 && index < tests->count;
}

const char *zic_tests_name(const zic_tests *tests, int64_t index)
{
    return has_test(tests, index) ? tests->rows[index].name : NULL;
}

int32_t zic_tests_part(const zic_tests *tests, int64_t index)
{
    return has_test(tests, index) ? tests->rows[index].part : -1;
}

double zic_tests_value(const zic_tests *tests, int64_t index, int32_t value)
{
    return has_test(tests, index) && value >= 0 && value < ZI_TEST_VALUES
               ? tests->rows[index].values[value]
               : NAN;
}

int32_t zic_tests_reference(const zic_tests *tests, int64_t index)
{
    return has_test(tests, index) ? tests->rows[index].reference : -1;
}

void zi_text_add_p(zi_text *text, int width, double p, int32_t reference)
{
    if (p < 1e-4)
        zi_text_add(text, "%*s", width, "<0.0001");
    else if (reference == ZIC_REFERENCE_BEYOND_BOOTSTRAP)
        zi_text_add(text, "%*s%.4f", width - 6, "<", p);
    else
        zi_text_add_statistic(text, width, 4, p);
}

void zi_text_add_statistic(zi_text *text, int width, int decimals, double x)
{
    if (isnan(x))
        zi_text_add(text, "%*s", width, "");
    else if (fabs(x) >= pow(10, width - decimals - 3))
        zi_text_add(text, "%*.2e", width, x);
    else
        zi_text_add(text, "%*.*f", width, decimals, fabs(x) < pow(10, -decimals) / 2 ? 0 : x);
}

static const struct {
    int32_t value;
    const char *heading;
    int width, decimals;
} columns[] = {{ZIC_TEST_ESTIMATE, "Estimate", 11, 4},
               {ZIC_TEST_SE, "SE", 11, 4},
               {ZIC_TEST_AIC, "AIC", 13, 2},
               {ZIC_TEST_STATISTIC, "Statistic", 12, 3},
               {ZIC_TEST_DF, "df", 8, 0},
               {ZIC_TEST_RESIDUAL_DF, "Residual df", 13, 1}};

static void add_table(const zic_tests *tests, zi_text *text)
{
    bool shown[ZI_LENGTH(columns)] = {false};
    int64_t name_width = 0;
    int part_width = 0;
    for (const zi_test *test = tests->rows; test < tests->rows + tests->count; test++) {
        name_width = zi_max(name_width, zi_string_width(test->name));
        if (test->part >= 0)
            part_width = (int)zi_max(
                part_width, 2 + zi_string_width(zic_choice_name(ZIC_CHOICE_PART, test->part)));
        for (int c = 0; c < ZI_LENGTH(columns); c++)
            shown[c] |= !isnan(test->values[columns[c].value]);
    }
    zi_text_add(text, "  %*s", part_width + (int)name_width, "");
    for (int c = 0; c < ZI_LENGTH(columns); c++)
        if (shown[c])
            zi_text_add(text, "%*s", columns[c].width, columns[c].heading);
    zi_text_add(text, "%9s\n", "p");
    for (const zi_test *test = tests->rows; test < tests->rows + tests->count; test++) {
        zi_text_add(text, "  %-*s", part_width,
                    test->part >= 0 ? zic_choice_name(ZIC_CHOICE_PART, test->part) : "");
        zi_text_add_padded(text, test->name, name_width);
        for (int c = 0; c < ZI_LENGTH(columns); c++)
            if (shown[c]) {
                /* A smooth's degrees of freedom are not whole. */
                double x = test->values[columns[c].value];
                zi_text_add_statistic(
                    text, columns[c].width,
                    columns[c].decimals == 0 && x != rint(x) ? 2 : columns[c].decimals, x);
            }
        zi_text_add_p(text, 9, test->values[ZIC_TEST_P], test->reference);
        zi_text_add(text, "  %s\n", zi_reference_words(test->reference));
    }
}

zic_status zic_tests_summary(const zic_tests *tests, char *buffer, int64_t capacity,
                             int64_t *needed, zic_error **error)
{
    ZI_REQUIRE_POINTER(tests);
    zi_text text = {0};
    zi_text_add(&text, "%s\n", tests->title);
    if (tests->count > 0)
        add_table(tests, &text);
    else
        zi_text_add(&text, "  There is nothing to test.\n");
    return zi_text_deliver(&text, buffer, capacity, needed, error);
}
