/* A table of named columns, from a CSV file or from arrays. */
#ifndef ZICOUNT_TABLE_H
#define ZICOUNT_TABLE_H

#include <zicount/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Numeric and text columns of equal length. A design keeps its table alive. */
typedef struct zic_table zic_table;

/* Choices for reading a file whose form cannot be told from its bytes. */
typedef struct zic_csv_options zic_csv_options;

/* Reads a delimited text file with a header. `options` may be NULL. */
zic_status zic_table_read_csv(const char *path, const zic_csv_options *options, zic_table **table,
                              zic_error **error);

/* Creates a table without columns. */
zic_status zic_table_new(int64_t rows, zic_table **table, zic_error **error);

/* Releases a table. */
void zic_table_free(zic_table *table);

/* Copies in a numeric column; NaN is a missing value. */
zic_status zic_table_add_numeric(zic_table *table, const char *name, const double *values,
                                 int64_t length, zic_error **error);

/* Copies in a text column; NULL is a missing value. */
zic_status zic_table_add_text(zic_table *table, const char *name, const char *const *values,
                              int64_t length, zic_error **error);

/* The number of rows. */
int64_t zic_table_row_count(const zic_table *table);

#ifdef __cplusplus
}
#endif

#endif
