/* The stages of reading a delimited file: bytes to text, its layout, cells, then columns. */
#pragma once

#include "data/table.h"

#include <zlib.h>

enum {
    ZI_CSV_LONGEST_LINE = 64 << 20,
    ZI_CSV_MOST_COLUMNS = 1 << 20,
    ZI_CSV_PADDING = 64 /* NULs after the text, so that scanning needs no test of the end */
};

struct zic_csv_options {
    zi_pool pool;
    const char *encoding;
    char delimiter, decimal;
    int64_t skip;
    int32_t date_order;
    bool keep_totals;
    zi_dictionary missing, text_columns;
};

/* Valid UTF-8 without NULs or a byte-order mark. */
typedef struct {
    const char *begin, *end;
    int64_t lines; /* at least as many as it has */
} zi_csv_text;

/* Reads a descriptor to its end, unpacking any gzip, into padded memory. `name` is for messages. */
zic_status zi_csv_read_all(zi_pool *pool, int descriptor, const char *name, char **bytes,
                           int64_t *size, zic_error **error);

/* Decodes padded bytes. `encoding` is NULL for UTF-8. */
zic_status zi_csv_decode(zi_pool *pool, const char *bytes, int64_t size, const char *encoding,
                         zi_csv_text *text, zic_error **error);

/* The line, counted from 1, on which `at` lies. */
long long zi_csv_line(const char *begin, const char *at);

/* Fails with the documented limit on a line's length. */
zic_status zi_csv_refuse_line(const char *begin, const char *at, zic_error **error);

/* A cell without its quotes and padding. */
typedef struct {
    const char *text;
    int64_t length;
    bool escaped;  /* its quotes are still doubled */
    bool unclosed; /* it opens a quote that nothing closes */
    bool last;     /* of its record */
} zi_cell;

/* Splits off the cell at `*at` and moves past its delimiter or line end. */
zi_cell zi_csv_next_cell(const char **at, char delimiter);

/* A cell as a string. */
char *zi_csv_cell_string(zi_pool *pool, zi_cell cell);

/* Whether a string stands for a missing value in any column, or else in a numeric one. */
bool zi_csv_is_missing(const zic_csv_options *options, const char *text, int64_t length,
                       bool numeric);

/* What a string shows of the decimal mark. */
typedef enum {
    ZI_NOT_A_NUMBER,
    ZI_EITHER_MARK, /* 12 */
    ZI_POINT_MARK,  /* 1.5 or 1,234.5 */
    ZI_COMMA_MARK,  /* 1,5 or 1.234,5 */
    ZI_MAYBE_POINT, /* 1.234 */
    ZI_MAYBE_COMMA, /* 1,234 */
    ZI_MARK_SIGNS
} zi_mark_sign;

zi_mark_sign zi_csv_mark_sign(const char *string);

typedef struct {
    char delimiter;
    char decimal; /* the mark of most numbers near the top; 0 if it is open to doubt */
    bool shown;   /* by a number such as 1.5, or stated, as opposed to assumed */
    int64_t columns;
    const char **names;
    const char *body; /* the text after the header */
} zi_csv_layout;

zic_status zi_csv_find_layout(zi_pool *pool, const zi_csv_text *text,
                              const zic_csv_options *options, zi_csv_layout *layout,
                              zic_error **error);

/* A column while it is read. It holds plain numbers until another cell turns it into labels. */
typedef struct {
    double *numbers;
    int32_t *codes;
    zi_dictionary labels;
    int64_t first_label; /* the rows before this one are not yet labels */
    bool forced_text;
} zi_csv_column;

/* Appends the columns to the table, as numbers if all their labels spell numbers. */
zic_status zi_csv_add_columns(zic_table *table, zi_pool *scratch, zi_csv_column *columns,
                              const zi_csv_layout *layout, const zic_csv_options *options,
                              zic_error **error);

/* Fails if a row is a total or a subtotal of the others. */
zic_status zi_csv_refuse_total(const zic_table *table, const zi_csv_column *sources,
                               zi_pool *scratch, zic_error **error);

/* Fails, naming the file, if a stream could not be read or decompressed. */
zic_status zi_check_gzip_stream(gzFile file, const char *name, zic_error **error);
