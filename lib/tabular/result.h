/* How the library builds a result table.
 *
 *     zic_result *made = zi_result_new("Marginal means", 0);
 *     for (...) {
 *         zi_result_add_row(made);
 *         zi_result_set_text(made, "level", label);
 *         zi_result_set_number(made, "estimate", x);
 *     }
 *     return zi_result_deliver(made, status, result, error);
 *
 * A column is created at its first mention, and a cell that is never set is missing. Strings are
 * copied. Every function accepts a NULL result and remembers a failed allocation, so that
 * zi_result_deliver is the only check needed. */
#pragma once

#include "base/pool.h"
#include "base/text.h"

#include <zicount/result.h>

/* How numbers are rounded for people. A style of 0 or more is a number of decimals. */
enum {
    ZI_STYLE_USUAL = -1,  /* four decimals, or an exponent for the very small and large */
    ZI_STYLE_P = -2,      /* the default for a column named "p" */
    ZI_STYLE_HIDDEN = -3, /* only in CSV, JSON and Arrow */
    ZI_STYLE_FIGURES = -4 /* of text that the library wrote, which is set as numbers are */
};

typedef struct {
    const char *name, *heading;
    int32_t type, style;
    double *numbers; /* of any type but text; NaN if missing */
    const char **strings;
} zi_result_column;

struct zic_result {
    zi_pool pool;
    const char *title;
    int64_t rows, row_capacity, column_count, note_count;
    zi_result_column *columns;
    const char **notes;
};

/* A table of `rows` rows and no columns; NULL if memory ran out. */
zic_result *zi_result_new(const char *title, int64_t rows);

/* Appends a row. The four setters fill the last row. */
void zi_result_add_row(zic_result *result);
void zi_result_set_number(zic_result *result, const char *column, double x);
void zi_result_set_integer(zic_result *result, const char *column, int64_t x);
void zi_result_set_boolean(zic_result *result, const char *column, bool x);
void zi_result_set_text(zic_result *result, const char *column, const char *string);

/* Finds a column, or creates it with a ZIC_CELL type, as a table that may have no rows must. */
zi_result_column *zi_result_declare(zic_result *result, const char *column, int32_t type);

/* Appends a column even if its name is taken, as a name from a user's data may be. */
zi_result_column *zi_result_add_column(zic_result *result, const char *column, int32_t type);

/* The cells of a column, to fill at once; NULL if memory ran out. They move when a row is added.
 * The strings put into a text column must be constants or come from the result's pool. */
double *zi_result_numbers(zic_result *result, const char *column);
const char **zi_result_strings(zic_result *result, const char *column);

/* Sets the heading (NULL keeps it) and the style that people see, if the column exists. */
void zi_result_present(zic_result *result, const char *column, const char *heading, int32_t style);

__attribute__((format(printf, 2, 3))) void zi_result_add_note(zic_result *result,
                                                              const char *format, ...);

/* Ends a public call: hands the table over if all went well, and frees it otherwise. */
zic_status zi_result_deliver(zic_result *made, zic_status status, zic_result **result,
                             zic_error **error);

/* Adds the table to a text, in a ZIC_FORMAT. */
void zi_result_add_to_text(const zic_result *result, int32_t format, zi_text *text);

/* Heads the columns `lower` and `upper` with the percentiles of an interval, and `estimate` and
 * `se` with the usual words. */
void zi_result_present_estimates(zic_result *result, double level);
