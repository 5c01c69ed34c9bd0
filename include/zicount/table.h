/* A table of named columns, from a CSV file or from arrays. */
#ifndef ZICOUNT_TABLE_H
#define ZICOUNT_TABLE_H

#include <zicount/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a column holds. */
enum {
    ZIC_COLUMN_NUMERIC = 0, /* numbers; TRUE and FALSE are 1 and 0 */
    ZIC_COLUMN_TEXT = 1     /* labels, which a formula treats as a factor unless they are dates */
};

/* Numeric and text columns of equal length. A design keeps its table alive. Once its columns have
 * been added, threads may share it. */
typedef struct zic_table zic_table;

/* Choices for reading a file whose form cannot be told from its bytes. */
typedef struct zic_csv_options zic_csv_options;

/* Creates the default options: UTF-8, with the delimiter, decimal mark and header detected. */
zic_status zic_csv_options_new(zic_csv_options **options, zic_error **error);

/* Releases options. */
void zic_csv_options_free(zic_csv_options *options);

/* Sets the file's encoding, by any name that iconv knows, such as "windows-1252" or "UTF-16". */
zic_status zic_csv_options_set_encoding(zic_csv_options *options, const char *encoding,
                                        zic_error **error);

/* Sets the ASCII character between cells. A space means any run of blanks; 0 detects it. */
zic_status zic_csv_options_set_delimiter(zic_csv_options *options, int32_t delimiter,
                                         zic_error **error);

/* Sets the decimal mark, '.' or ','; the other may then group thousands. 0 detects it. */
zic_status zic_csv_options_set_decimal(zic_csv_options *options, int32_t mark, zic_error **error);

/* Sets the number of lines above the header; -1 detects it. */
zic_status zic_csv_options_set_skip(zic_csv_options *options, int64_t lines, zic_error **error);

/* The order of day, month and year in a date such as 01/02/03. */
enum {
    ZIC_DATES_DETECT = 0, /* the only order that reads a whole column; otherwise an error */
    ZIC_DATES_DAY_FIRST = 1,
    ZIC_DATES_MONTH_FIRST = 2,
    ZIC_DATES_YEAR_FIRST = 3
};

/* Sets the ZIC_DATES order of dates whose form leaves it open. */
zic_status zic_csv_options_set_date_order(zic_csv_options *options, int32_t order,
                                          zic_error **error);

/* With `keep` not 0, a row that sums the others is read as an observation, and not refused. */
zic_status zic_csv_options_set_keep_totals(zic_csv_options *options, int32_t keep,
                                           zic_error **error);

/* Adds a spelling of a missing value, such as "-999". */
zic_status zic_csv_options_add_missing(zic_csv_options *options, const char *spelling,
                                       zic_error **error);

/* Reads a column as text whatever it holds, so that "NA" and "01" are labels. */
zic_status zic_csv_options_add_text_column(zic_csv_options *options, const char *name,
                                           zic_error **error);

/* Reads a delimited text file with a header, which gzip may have compressed.
 * `options` may be NULL. */
zic_status zic_table_read_csv(const char *path, const zic_csv_options *options, zic_table **table,
                              zic_error **error);

/* The same from an open file descriptor, such as a pipe, which is read to its end and left open. */
zic_status zic_table_read_csv_descriptor(int32_t descriptor, const zic_csv_options *options,
                                         zic_table **table, zic_error **error);

/* The same from `size` bytes of uncompressed text in memory. */
zic_status zic_table_parse_csv(const char *bytes, int64_t size, const zic_csv_options *options,
                               zic_table **table, zic_error **error);

/* Creates a table without columns. */
zic_status zic_table_new(int64_t rows, zic_table **table, zic_error **error);

/* Releases a table. */
void zic_table_free(zic_table *table);

/* Copies in a numeric column; NaN is a missing value. */
zic_status zic_table_add_numeric(zic_table *table, const char *name, const double *values,
                                 int64_t length, zic_error **error);

/* The same without a copy. The values must stay as they are until the table is freed, and with it
 * every design, request and report that was made from it. */
zic_status zic_table_borrow_numeric(zic_table *table, const char *name, const double *values,
                                    int64_t length, zic_error **error);

/* Copies in a text column, whose levels are in byte order; NULL is a missing value. */
zic_status zic_table_add_text(zic_table *table, const char *name, const char *const *values,
                              int64_t length, zic_error **error);

/* Copies in a text column whose levels are in the order of `labels`. Row i is `labels[codes[i]]`,
 * or missing if its code is negative. */
zic_status zic_table_add_factor(zic_table *table, const char *name, const int32_t *codes,
                                int64_t length, const char *const *labels, int64_t label_count,
                                zic_error **error);

/* The number of rows. */
int64_t zic_table_row_count(const zic_table *table);

/* The number of columns. */
int64_t zic_table_column_count(const zic_table *table);

/* A column's name, which is empty if the header gave it none. */
const char *zic_table_column_name(const zic_table *table, int64_t column);

/* A column's ZIC_COLUMN kind. */
int32_t zic_table_column_kind(const zic_table *table, int64_t column);

/* Finds the column with a name, or else the only one whose name differs in the case of ASCII
 * letters alone. If there is none, the error suggests the nearest. */
zic_status zic_table_find_column(const zic_table *table, const char *name, int64_t *column,
                                 zic_error **error);

/* Lends the values of a numeric column, one for each row, for as long as the table lives. For a
 * text column the error names a row that is not a number. */
zic_status zic_table_numbers(const zic_table *table, int64_t column, const double **values,
                             zic_error **error);

/* Gives any cell as text, by the rule of zic_fit_summary. A missing value is empty, and a code
 * such as 01001 keeps its zeros. */
zic_status zic_table_cell(const zic_table *table, int64_t column, int64_t row, char *buffer,
                          int64_t capacity, int64_t *needed, zic_error **error);

/* Numbers the distinct values of any column from 0, in the order of its levels, with -1 for a
 * missing value. `length` is the number of rows. `level_count` may be NULL. */
zic_status zic_table_codes(const zic_table *table, int64_t column, int32_t *codes, int64_t length,
                           int64_t *level_count, zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
