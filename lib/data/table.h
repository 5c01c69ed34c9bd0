/* The inside of a table. */
#pragma once

#include "data/design.h"
#include "data/dictionary.h"

/* Text has `levels` alone. Numbers have them too where their spelling matters, as in 01001. */
typedef struct {
    const char *name;
    const double *numbers;
    zi_levels levels;
    bool irregular;     /* some value is missing or infinite */
    bool stated_factor; /* text that stays so, whatever it spells */
    int32_t time_unit;  /* of dates and timestamps, in seconds; 0 for any other column */
    /* A flaw in a column is an error only if the column is used. These are its messages. */
    const char *fault;        /* for any use */
    const char *stray;        /* for text that has a slip in it, unless factor() asks for it */
    const char *levels_fault; /* for use as levels */
} zi_column;

struct zic_table {
    zi_pool pool;
    atomic_int_fast64_t sharers; /* owners beyond the first */
    int64_t rows, column_count;
    zi_column *columns;
    int32_t date_order; /* of its text, as a ZIC_DATES constant */
    zi_dictionary names;
    int64_t *named; /* the column of each name, or -1 if several have it */
};

/* Keeps a table for as long as `pool` lives. */
void zi_table_share(const zic_table *table, zi_pool *pool);

/* Appends a column whose arrays lie in the table's pool. Its name is copied, and `irregular` set.
 */
zic_status zi_table_append(zic_table *table, zi_column column, zic_error **error);

/* The same for a column whose `irregular` is set already. */
zic_status zi_table_append_scanned(zic_table *table, zi_column column, zic_error **error);

/* The column with a name, or NULL if there is not exactly one. */
const zi_column *zi_table_lookup(const zic_table *table, const char *name);

/* The same, or failing that the only column whose name differs in the case of letters alone. */
const zi_column *zi_table_match(const zic_table *table, const char *name);

/* Whether the first `length` bytes of two strings, or all of both, differ at most in the case of
 * ASCII letters. Unlike strncasecmp, it ignores the host's locale. */
bool zi_equal_but_for_case(const char *a, const char *b, size_t length);

/* Says why zi_table_lookup found nothing, with the nearest name. */
const char *zi_table_explain_absence(const zic_table *table, const char *name, zi_pool *pool);

/* One of a column's numbers as text, which is a date if the column holds dates. */
const char *zi_column_label(zi_pool *pool, const zi_column *column, double x);

/* Fails, naming a row, unless the column holds numbers. */
zic_status zi_column_require_numbers(const zi_column *column, int64_t rows, zic_error **error);

typedef enum {
    ZI_GIVEN_ORDER,
    ZI_BYTE_ORDER,
    ZI_VALUE_ORDER /* for numbers whose spelling is kept */
} zi_level_order;

/* Sets the levels of a named column from `codes`, which index `distinct` or are -1, and are
 * rewritten in place. Label k is missing if values[k] is NaN; `values` may be NULL unless it gives
 * the order. Failure shows in the pool. */
void zi_column_set_labels(zi_pool *pool, zi_column *column, const zi_dictionary *distinct,
                          const double *values, int32_t *codes, int64_t rows, zi_level_order order);

/* Sets `stray` if a text column is mostly numbers, or has a rare respelling of a label. */
void zi_column_find_stray(zi_pool *pool, zi_column *column, int64_t rows);

/* The levels of a column, as zi_levels_of_table gives them. */
zic_status zi_levels_of_column(zi_pool *pool, const zi_column *column, int64_t rows,
                               zi_levels *levels, zic_error **error);

/* The one of `count` words that `word` may be a misspelling of, or NULL. Word k is the pointer at
 * byte k * stride of `words`. */
const char *zi_nearest_word(const char *word, const void *words, int64_t count, size_t stride);
