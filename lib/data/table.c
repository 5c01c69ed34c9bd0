#include "data/table.h"

#include "base/text.h"
#include "data/date.h"
#include "data/finite.h"
#include "data/levels.h"
#include "data/number.h"

#include <math.h>

enum {
    NAMES_LISTED = 12
};

zic_status zic_table_new(int64_t rows, zic_table **table, zic_error **error)
{
    ZI_REQUIRE_POINTER(table);
    *table = NULL;
    ZI_REQUIRE(rows >= 0 && rows < INT64_MAX / 16, "`rows` (%lld) is negative or overflows",
               (long long)rows);
    zic_table *created = zi_pool_new_handle(sizeof *created);
    if (created == NULL)
        return ZI_OUT_OF_MEMORY(error);
    created->rows = rows;
    created->names.pool = &created->pool;
    *table = created;
    return ZIC_OK;
}

void zic_table_free(zic_table *table)
{
    if (table && table->sharers-- == 0)
        zi_pool_free(&table->pool);
}

static void release(void *table)
{
    zic_table_free(table);
}

void zi_table_share(const zic_table *table, zi_pool *pool)
{
    zic_table *shared = (zic_table *)table;
    shared->sharers++;
    zi_pool_defer(pool, release, shared);
}

static bool is_irregular(const zi_column *column, int64_t rows)
{
    if (column->numbers)
        return !zi_vector_is_finite((zi_vector){column->numbers, 1}, 0, rows);
    int irregular = 0;
    if (column->levels.codes)
        for (int64_t i = 0; i < rows; i++)
            irregular |= column->levels.codes[i] < 0;
    return irregular;
}

zic_status zi_table_append(zic_table *table, zi_column column, zic_error **error)
{
    column.irregular = is_irregular(&column, table->rows);
    return zi_table_append_scanned(table, column, error);
}

zic_status zi_table_append_scanned(zic_table *table, zi_column column, zic_error **error)
{
    zi_pool *pool = &table->pool;
    int32_t known = table->names.count;
    zi_column *columns = zi_pool_extend(pool, table->columns, table->column_count, sizeof column);
    int64_t *named = zi_pool_extend(pool, table->named, known, sizeof *named);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    int32_t name = zi_dictionary_add_string(&table->names, column.name);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    column.name = column.levels.name = table->names.keys[name].bytes;
    named[name] = name == known ? table->column_count : -1;
    columns[table->column_count++] = column;
    table->columns = columns;
    table->named = named;
    return ZIC_OK;
}

static zic_status begin_column(zic_table *table, const char *name, const void *values,
                               int64_t length, zic_error **error)
{
    ZI_REQUIRE(table != NULL && name != NULL, "`table` or `name` is NULL");
    ZI_REQUIRE(zi_is_utf8(name), "`name` is not UTF-8");
    ZI_REQUIRE(length == table->rows, "`length` of column `%s` is %lld, but must be %lld", name,
               (long long)length, (long long)table->rows);
    ZI_REQUIRE(values != NULL || length == 0, "the values of column `%s` are NULL", name);
    ZI_REQUIRE(zi_dictionary_find_string(&table->names, name) < 0,
               "the table already has a column `%s`", name);
    table->pool.failed = false;
    return ZIC_OK;
}

zic_status zic_table_add_numeric(zic_table *table, const char *name, const double *values,
                                 int64_t length, zic_error **error)
{
    ZI_CHECK(begin_column(table, name, values, length, error));
    zi_column column = {name, zi_pool_copy(&table->pool, values, length, sizeof *values)};
    return zi_table_append(table, column, error);
}

zic_status zic_table_borrow_numeric(zic_table *table, const char *name, const double *values,
                                    int64_t length, zic_error **error)
{
    static const double no_rows[1];
    ZI_CHECK(begin_column(table, name, values, length, error));
    return zi_table_append(table, (zi_column){name, length > 0 ? values : no_rows}, error);
}

/* Numbers each string, with -1 for NULL. */
static zic_status encode(const char *name, const char *const *strings, int64_t count,
                         zi_dictionary *labels, int32_t *codes, zic_error **error)
{
    for (int64_t i = 0; i < count && !labels->pool->failed; i++) {
        int32_t known = labels->count;
        codes[i] = strings[i] ? zi_dictionary_add_string(labels, strings[i]) : -1;
        ZI_REQUIRE(!strings[i] || codes[i] != known || zi_is_utf8(strings[i]),
                   "string %lld of column `%s` is not UTF-8", (long long)i + 1, name);
    }
    return ZI_POOL_STATUS(labels->pool, error);
}

zic_status zic_table_add_text(zic_table *table, const char *name, const char *const *values,
                              int64_t length, zic_error **error)
{
    ZI_CHECK(begin_column(table, name, values, length, error));
    zic_status status;
    zi_pool scratch = {0};
    zi_dictionary labels = {&scratch};
    zi_column column = {name};
    int32_t *codes = ZI_NEW_RAW(&table->pool, int32_t, length);
    ZI_TRY(ZI_POOL_STATUS(&table->pool, error));
    ZI_TRY(encode(name, values, length, &labels, codes, error));
    zi_column_set_labels(&table->pool, &column, &labels, NULL, codes, length, ZI_BYTE_ORDER);
    zi_column_find_stray(&table->pool, &column, length);
    status = zi_table_append(table, column, error);
out:
    zi_pool_free(&scratch);
    return status;
}

zic_status zic_table_add_factor(zic_table *table, const char *name, const int32_t *codes,
                                int64_t length, const char *const *labels, int64_t label_count,
                                zic_error **error)
{
    ZI_CHECK(begin_column(table, name, codes, length, error));
    ZI_REQUIRE(label_count >= 0 && label_count <= INT32_MAX && (labels || label_count == 0),
               "`labels` is NULL, or `label_count` is out of range");
    for (int64_t i = 0; i < length; i++)
        ZI_REQUIRE(codes[i] < label_count, "row %lld: `%s` has code %d, but only %lld labels",
                   (long long)i + 1, name, codes[i], (long long)label_count);
    zic_status status;
    zi_pool scratch = {0};
    zi_dictionary distinct = {&scratch};
    zi_column column = {name, .stated_factor = true};
    int32_t *copy = ZI_NEW_RAW(&table->pool, int32_t, length);
    int32_t *level = ZI_NEW_RAW(&scratch, int32_t, label_count);
    ZI_TRY(ZI_POOL_STATUS(&table->pool, error));
    ZI_TRY(encode(name, labels, label_count, &distinct, level, error));
    for (int64_t i = 0; i < length; i++)
        copy[i] = codes[i] < 0 ? -1 : level[codes[i]];
    zi_column_set_labels(&table->pool, &column, &distinct, NULL, copy, length, ZI_GIVEN_ORDER);
    status = zi_table_append(table, column, error);
out:
    zi_pool_free(&scratch);
    return status;
}

int64_t zic_table_row_count(const zic_table *table)
{
    return table ? table->rows : -1;
}

int64_t zic_table_column_count(const zic_table *table)
{
    return table ? table->column_count : -1;
}

const char *zic_table_column_name(const zic_table *table, int64_t column)
{
    return column >= 0 && column < zic_table_column_count(table) ? table->columns[column].name
                                                                 : NULL;
}

int32_t zic_table_column_kind(const zic_table *table, int64_t column)
{
    if (zic_table_column_name(table, column) == NULL)
        return -1;
    return table->columns[column].numbers ? ZIC_COLUMN_NUMERIC : ZIC_COLUMN_TEXT;
}

const zi_column *zi_table_lookup(const zic_table *table, const char *name)
{
    int32_t key = zi_dictionary_find_string(&table->names, name);
    return key < 0 || table->named[key] < 0 ? NULL : &table->columns[table->named[key]];
}

const zi_column *zi_table_match(const zic_table *table, const char *name)
{
    const zi_column *found = zi_table_lookup(table, name);
    if (found)
        return found;
    for (int64_t j = 0; j < table->column_count; j++)
        if (zi_equal_but_for_case(name, table->columns[j].name, SIZE_MAX)) {
            if (found)
                return NULL;
            found = &table->columns[j];
        }
    return found;
}

const char *zi_table_explain_absence(const zic_table *table, const char *name, zi_pool *pool)
{
    const char *reason = NULL;
    const char *nearest =
        zi_nearest_word(name, table->names.keys, table->names.count, sizeof(zi_key));
    if (zi_dictionary_find_string(&table->names, name) >= 0) {
        reason = zi_pool_format(pool, "several columns are named `%s`; rename all but one", name);
    } else if (nearest) {
        reason = zi_pool_format(pool, "there is no column `%s`; did you mean `%s`?", name, nearest);
    } else {
        reason = zi_pool_format(pool, "there is no column `%s`", name);
        for (int64_t j = 0; reason && j < zi_min(table->column_count, NAMES_LISTED); j++)
            reason = zi_pool_format(pool, "%s%s `%.60s`", reason, j ? "," : "; the table has",
                                    table->columns[j].name);
        if (reason && table->column_count > NAMES_LISTED)
            reason = zi_pool_format(pool, "%s and more", reason);
    }
    return reason ? reason : "a column is absent";
}

zic_status zic_table_find_column(const zic_table *table, const char *name, int64_t *column,
                                 zic_error **error)
{
    ZI_REQUIRE_POINTER(table);
    ZI_REQUIRE_POINTER(name);
    ZI_REQUIRE_POINTER(column);
    const zi_column *found = zi_table_match(table, name);
    *column = found ? found - table->columns : -1;
    if (found)
        return ZIC_OK;
    zi_pool pool = {0};
    zic_status status =
        ZI_FAIL(error, ZIC_ERROR_DATA, "%s", zi_table_explain_absence(table, name, &pool));
    zi_pool_free(&pool);
    return status;
}

zic_status zi_column_require_numbers(const zi_column *column, int64_t rows, zic_error **error)
{
    if (column->fault || column->stray)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "%s", column->fault ? column->fault : column->stray);
    if (column->numbers)
        return ZIC_OK;
    for (int64_t i = 0; i < rows; i++)
        if (column->levels.codes[i] >= 0)
            return ZI_FAIL(
                error, ZIC_ERROR_DATA, "row %lld: `%s` is the text \"%s\", but must be a number",
                (long long)i + 1, column->name, column->levels.labels[column->levels.codes[i]]);
    return ZI_FAIL(error, ZIC_ERROR_DATA, "`%s` is text, but must be numbers", column->name);
}

static zic_status require_column(const zic_table *table, int64_t column, zic_error **error)
{
    ZI_REQUIRE(table != NULL, "`table` is NULL");
    ZI_REQUIRE(column >= 0 && column < table->column_count, "the table has no `column` %lld",
               (long long)column);
    return ZIC_OK;
}

zic_status zic_table_numbers(const zic_table *table, int64_t column, const double **values,
                             zic_error **error)
{
    ZI_REQUIRE_POINTER(values);
    *values = NULL;
    ZI_CHECK(require_column(table, column, error));
    ZI_CHECK(zi_column_require_numbers(&table->columns[column], table->rows, error));
    *values = table->columns[column].numbers;
    return ZIC_OK;
}

const char *zi_column_label(zi_pool *pool, const zi_column *column, double x)
{
    return column->time_unit ? zi_date_label(pool, x * column->time_unit)
                             : zi_number_label(pool, x);
}

zic_status zic_table_cell(const zic_table *table, int64_t column, int64_t row, char *buffer,
                          int64_t capacity, int64_t *needed, zic_error **error)
{
    ZI_CHECK(require_column(table, column, error));
    ZI_REQUIRE(row >= 0 && row < table->rows, "the table has no `row` %lld", (long long)row);
    const zi_column *source = &table->columns[column];
    zi_pool pool = {0};
    const char *label = "";
    if (source->levels.codes && source->levels.codes[row] >= 0)
        label = source->levels.labels[source->levels.codes[row]];
    else if (source->numbers && !isnan(source->numbers[row]))
        label = zi_column_label(&pool, source, source->numbers[row]);
    zi_text text = {.failed = label == NULL};
    zi_text_add(&text, "%s", label ? label : "");
    zi_pool_free(&pool);
    return zi_text_deliver(&text, buffer, capacity, needed, error);
}

zic_status zi_levels_of_table(zi_pool *pool, const zic_table *table, int64_t column,
                              zi_levels *levels, zic_error **error)
{
    ZI_CHECK(require_column(table, column, error));
    return zi_levels_of_column(pool, &table->columns[column], table->rows, levels, error);
}

zic_status zic_table_codes(const zic_table *table, int64_t column, int32_t *codes, int64_t length,
                           int64_t *level_count, zic_error **error)
{
    ZI_REQUIRE_POINTER(table);
    ZI_REQUIRE_POINTER(codes);
    ZI_REQUIRE_LENGTH(length, table->rows);
    zic_status status;
    zi_pool pool = {0};
    zi_levels levels;
    ZI_TRY(zi_levels_of_table(&pool, table, column, &levels, error));
    memcpy(codes, levels.codes, (size_t)length * sizeof *codes);
    if (level_count)
        *level_count = levels.count;
out:
    zi_pool_free(&pool);
    return status;
}
