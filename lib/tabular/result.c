/* Builds and reads a result table. */
#include "tabular/result.h"

#include <math.h>

enum {
    LEAST_CAPACITY = 8
};

static bool is_usable(const zic_result *result)
{
    return result && !result->pool.failed;
}

static void *enlarged(zi_pool *pool, const void *array, int64_t used, int64_t capacity, size_t size)
{
    void *larger = zi_pool_alloc(pool, capacity, size);
    if (larger && used > 0)
        memcpy(larger, array, (size_t)used * size);
    return larger;
}

/* Room for one more element in a list whose capacity doubles each time that it is full. */
static void *with_room(zi_pool *pool, void *list, int64_t count, size_t size)
{
    bool full = count == 0 || (count >= LEAST_CAPACITY && (count & (count - 1)) == 0);
    return full ? enlarged(pool, list, count, zi_max(2 * count, LEAST_CAPACITY), size) : list;
}

/* Gives a column the table's capacity, keeping its first `used` cells. */
static void reserve_cells(zic_result *result, zi_result_column *column, int64_t used)
{
    int64_t capacity = result->row_capacity;
    if (column->type == ZIC_CELL_TEXT) {
        column->strings = enlarged(&result->pool, column->strings, used, capacity, sizeof(char *));
        return;
    }
    column->numbers = enlarged(&result->pool, column->numbers, used, capacity, sizeof(double));
    if (column->numbers)
        zi_fill(column->numbers + used, NAN, capacity - used);
}

zic_result *zi_result_new(const char *title, int64_t rows)
{
    zic_result *result = zi_pool_new_handle(sizeof *result);
    if (result == NULL)
        return NULL;
    result->title = zi_pool_string(&result->pool, title);
    result->rows = rows;
    result->row_capacity = zi_max(rows, LEAST_CAPACITY);
    return result;
}

void zi_result_add_row(zic_result *result)
{
    if (!is_usable(result))
        return;
    if (result->rows == result->row_capacity) {
        result->row_capacity *= 2;
        for (int64_t c = 0; c < result->column_count; c++)
            reserve_cells(result, &result->columns[c], result->rows);
    }
    result->rows++;
}

zi_result_column *zi_result_add_column(zic_result *result, const char *column, int32_t type)
{
    if (!is_usable(result))
        return NULL;
    const char *name = zi_pool_string(&result->pool, column);
    result->columns =
        with_room(&result->pool, result->columns, result->column_count, sizeof *result->columns);
    if (!is_usable(result))
        return NULL;
    zi_result_column *added = &result->columns[result->column_count++];
    int32_t style = type == ZIC_CELL_INTEGER ? 0 : strcmp(name, "p") ? ZI_STYLE_USUAL : ZI_STYLE_P;
    *added = (zi_result_column){.name = name, .heading = name, .type = type, .style = style};
    reserve_cells(result, added, 0);
    return is_usable(result) ? added : NULL;
}

zi_result_column *zi_result_declare(zic_result *result, const char *column, int32_t type)
{
    if (!is_usable(result))
        return NULL;
    for (int64_t c = 0; c < result->column_count; c++)
        if (result->columns[c].type == type && strcmp(result->columns[c].name, column) == 0)
            return &result->columns[c];
    return zi_result_add_column(result, column, type);
}

static void set_cell(zic_result *result, const char *column, int32_t type, double x)
{
    zi_result_column *found = zi_result_declare(result, column, type);
    if (found && result->rows > 0)
        found->numbers[result->rows - 1] = x;
}

void zi_result_set_number(zic_result *result, const char *column, double x)
{
    set_cell(result, column, ZIC_CELL_NUMBER, x);
}

void zi_result_set_integer(zic_result *result, const char *column, int64_t x)
{
    set_cell(result, column, ZIC_CELL_INTEGER, (double)x);
}

void zi_result_set_boolean(zic_result *result, const char *column, bool x)
{
    set_cell(result, column, ZIC_CELL_BOOLEAN, x);
}

void zi_result_set_text(zic_result *result, const char *column, const char *string)
{
    const char **strings = zi_result_strings(result, column);
    if (strings && result->rows > 0)
        strings[result->rows - 1] = string ? zi_pool_string(&result->pool, string) : NULL;
}

double *zi_result_numbers(zic_result *result, const char *column)
{
    zi_result_column *found = zi_result_declare(result, column, ZIC_CELL_NUMBER);
    return found ? found->numbers : NULL;
}

const char **zi_result_strings(zic_result *result, const char *column)
{
    zi_result_column *found = zi_result_declare(result, column, ZIC_CELL_TEXT);
    return found ? found->strings : NULL;
}

void zi_result_present(zic_result *result, const char *column, const char *heading, int32_t style)
{
    int64_t c = is_usable(result) ? zic_result_find(result, column) : -1;
    if (c < 0)
        return;
    if (heading)
        result->columns[c].heading = zi_pool_string(&result->pool, heading);
    result->columns[c].style = style;
}

void zi_result_present_estimates(zic_result *result, double level)
{
    zi_result_present(result, "estimate", "Estimate", ZI_STYLE_USUAL);
    zi_result_present(result, "se", "SE", ZI_STYLE_USUAL);
    for (int side = 0; side < 2 && is_usable(result); side++)
        zi_result_present(
            result, side ? "upper" : "lower",
            zi_pool_format(&result->pool, "%.6g%%", 50 * (side ? 1 + level : 1 - level)),
            ZI_STYLE_USUAL);
}

void zi_result_add_note(zic_result *result, const char *format, ...)
{
    if (!is_usable(result))
        return;
    zi_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    zi_text_add_list(&text, format, arguments);
    va_end(arguments);
    result->pool.failed = text.failed;
    result->notes = with_room(&result->pool, result->notes, result->note_count, sizeof(char *));
    if (is_usable(result))
        result->notes[result->note_count++] = zi_pool_string(&result->pool, text.data);
    zi_text_free(&text);
}

zic_status zi_result_deliver(zic_result *made, zic_status status, zic_result **result,
                             zic_error **error)
{
    if (status == ZIC_OK && !is_usable(made))
        status = ZI_OUT_OF_MEMORY(error);
    *result = status == ZIC_OK ? made : NULL;
    if (status != ZIC_OK)
        zic_result_free(made);
    return status;
}

void zic_result_free(zic_result *result)
{
    if (result)
        zi_pool_free(&result->pool);
}

const char *zic_result_title(const zic_result *result)
{
    return result ? result->title : NULL;
}

int64_t zic_result_row_count(const zic_result *result)
{
    return result ? result->rows : -1;
}

int64_t zic_result_column_count(const zic_result *result)
{
    return result ? result->column_count : -1;
}

static bool has_column(const zic_result *result, int64_t column)
{
    return result && column >= 0 && column < result->column_count;
}

const char *zic_result_column_name(const zic_result *result, int64_t column)
{
    return has_column(result, column) ? result->columns[column].name : NULL;
}

int32_t zic_result_column_type(const zic_result *result, int64_t column)
{
    return has_column(result, column) ? result->columns[column].type : -1;
}

int64_t zic_result_find(const zic_result *result, const char *name)
{
    for (int64_t c = 0; name && has_column(result, c); c++)
        if (strcmp(result->columns[c].name, name) == 0)
            return c;
    return -1;
}

const double *zic_result_numbers(const zic_result *result, int64_t column)
{
    return has_column(result, column) ? result->columns[column].numbers : NULL;
}

const char *zic_result_text(const zic_result *result, int64_t column, int64_t row)
{
    bool is_text = zic_result_column_type(result, column) == ZIC_CELL_TEXT;
    return is_text && row >= 0 && row < result->rows ? result->columns[column].strings[row] : NULL;
}

int64_t zic_result_note_count(const zic_result *result)
{
    return result ? result->note_count : -1;
}

const char *zic_result_note(const zic_result *result, int64_t index)
{
    return result && index >= 0 && index < result->note_count ? result->notes[index] : NULL;
}
