/* Tables from the Arrow C data interface, as pandas, Polars, DuckDB and R export it. */
#ifndef ZICOUNT_ARROW_H
#define ZICOUNT_ARROW_H

#include <zicount/table.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The Arrow specification defines these three; take them from the producer's header. */
struct ArrowSchema;
struct ArrowArray;
struct ArrowArrayStream;

/* Copies a struct array, or record batch, whose children are the columns. Integers, floats,
 * decimals, booleans, dates and times become numbers, and strings become text. A dictionary of
 * strings or of pandas's intervals keeps the order of its levels. A column of another type is an
 * error only when used. The caller still owns the schema and the array, and releases them. */
zic_status zic_table_from_arrow(const struct ArrowSchema *schema, const struct ArrowArray *array,
                                zic_table **table, zic_error **error);

/* The same for all the batches of a stream, which the caller still owns and releases. */
zic_status zic_table_from_arrow_stream(struct ArrowArrayStream *stream, zic_table **table,
                                       zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
