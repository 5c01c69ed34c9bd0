/* The Arrow C data interface, whose structures the specification fixes, and its cells. */
#pragma once

#include "base/pool.h"

#include <zicount/arrow.h>

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

typedef enum {
    ZI_ARROW_OTHER,
    ZI_ARROW_NULL,
    ZI_ARROW_BOOLEAN,
    ZI_ARROW_SIGNED,
    ZI_ARROW_UNSIGNED,
    ZI_ARROW_FLOAT,
    ZI_ARROW_STRING,
    ZI_ARROW_VIEW
} zi_arrow_kind;

/* Decimals, dates and times are signed integers with a divisor. */
typedef struct {
    zi_arrow_kind kind;
    int bytes; /* of a value, or of a string's offset */
    long double divisor;
    int32_t time_unit; /* as in zi_column */
} zi_arrow_type;

zi_arrow_type zi_arrow_type_of(const char *format);

/* Whether an array has the buffers of its type, and at least `length` cells. */
bool zi_arrow_is_sound(const struct ArrowArray *array, zi_arrow_type type, int64_t length);

/* Cells are counted from the array's offset. */
bool zi_arrow_is_null(const struct ArrowArray *array, int64_t cell);

/* Exact for any 64-bit integer where a long double has 64 digits or more. */
long double zi_arrow_number(const struct ArrowArray *array, zi_arrow_type type, int64_t cell);

/* All the digits of a decimal, which no floating type holds, and its exponent if it has one. */
const char *zi_arrow_decimal(zi_pool *pool, const struct ArrowArray *array, zi_arrow_type type,
                             int64_t cell);

/* zi_arrow_number for a run of cells, with NaN for nulls. */
void zi_arrow_numbers(const struct ArrowArray *array, zi_arrow_type type, int64_t first,
                      int64_t count, double *values);

/* A string's bytes, which end in no NUL; NULL if they lie outside the array's buffers. */
const char *zi_arrow_string(const struct ArrowArray *array, zi_arrow_type type, int64_t cell,
                            int64_t *length);
