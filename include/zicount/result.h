/* A result: a table with named, typed columns, which can be read, exported or written as text. */
#ifndef ZICOUNT_RESULT_H
#define ZICOUNT_RESULT_H

#include <zicount/arrow.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a column of a result holds. Any cell may be missing. */
enum {
    ZIC_CELL_NUMBER = 0,
    ZIC_CELL_INTEGER = 1,
    ZIC_CELL_BOOLEAN = 2,
    ZIC_CELL_TEXT = 3
};

/* Ways to write a result. CSV and JSON keep every digit; the others round for people. */
enum {
    ZIC_FORMAT_TEXT = 0,     /* aligned, with the title and notes */
    ZIC_FORMAT_CSV = 1,      /* NA if missing; ' goes before text that a spreadsheet would run */
    ZIC_FORMAT_JSON = 2,     /* an array with an object for each row; null unless finite */
    ZIC_FORMAT_MARKDOWN = 3, /* a pipe table, then the notes */
    ZIC_FORMAT_LATEX = 4     /* a tabular, which needs no package, then the notes */
};

/* A table that the library has computed. It is immutable, and outlives what it came from. */
typedef struct zic_result zic_result;

/* Takes the next `size` bytes of a text. Return non-zero to stop, which is ZIC_ERROR_IO. */
typedef int32_t (*zic_write_callback)(void *payload, const char *bytes, int64_t size);

/* Releases a result. */
void zic_result_free(zic_result *result);

/* What the table shows, in a few words. */
const char *zic_result_title(const zic_result *result);

/* The number of rows. */
int64_t zic_result_row_count(const zic_result *result);

/* The number of columns. */
int64_t zic_result_column_count(const zic_result *result);

/* A column's name. */
const char *zic_result_column_name(const zic_result *result, int64_t column);

/* A column's ZIC_CELL type. */
int32_t zic_result_column_type(const zic_result *result, int64_t column);

/* The index of the column with a name, or -1. */
int64_t zic_result_find(const zic_result *result, const char *name);

/* Lends a column that is not text, with NaN where a cell is missing. Booleans are 0 and 1. */
const double *zic_result_numbers(const zic_result *result, int64_t column);

/* A cell of a text column; NULL if it is missing. */
const char *zic_result_text(const zic_result *result, int64_t column, int64_t row);

/* The number of notes: sentences that a reader of the table needs. */
int64_t zic_result_note_count(const zic_result *result);

/* One note. */
const char *zic_result_note(const zic_result *result, int64_t index);

/* Gives the table in a ZIC_FORMAT, by the rule of zic_fit_summary. */
zic_status zic_result_format(const zic_result *result, int32_t format, char *buffer,
                             int64_t capacity, int64_t *needed, zic_error **error);

/* The same text in pieces, so that a long table is formatted once and never held whole. */
zic_status zic_result_write(const zic_result *result, int32_t format, zic_write_callback sink,
                            void *payload, zic_error **error);

/* Copies the table into a struct array of the Arrow C data interface, which the caller releases.
 * Its children are float64, int64, boolean or large UTF-8, with nulls for missing cells. */
zic_status zic_result_to_arrow(const zic_result *result, struct ArrowSchema *schema,
                               struct ArrowArray *array, zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
