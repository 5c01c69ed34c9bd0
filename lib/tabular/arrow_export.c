/* Exports a result table through the Arrow C data interface. A consumer may move a child out and
 * release it alone, so each schema and each array owns a pool of its own. */
#include "data/arrow.h"
#include "tabular/result.h"

#include <math.h>

enum {
    ARROW_NULLABLE = 2
};

static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t c = 0; c < schema->n_children; c++)
        if (schema->children[c]->release)
            schema->children[c]->release(schema->children[c]);
    zi_pool_free(schema->private_data);
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    for (int64_t c = 0; c < array->n_children; c++)
        if (array->children[c]->release)
            array->children[c]->release(array->children[c]);
    zi_pool_free(array->private_data);
    array->release = NULL;
}

/* These two leave their struct releasable, or without `release`, and return false on failure. */
static bool start_schema(struct ArrowSchema *schema, const char *format, const char *name,
                         int64_t children)
{
    zi_pool *pool = zi_pool_new_handle(sizeof *pool);
    if (pool == NULL)
        return false;
    *schema = (struct ArrowSchema){.format = format,
                                   .name = zi_pool_string(pool, name),
                                   .children = ZI_NEW(pool, struct ArrowSchema *, children),
                                   .release = release_schema,
                                   .private_data = pool};
    struct ArrowSchema *all = ZI_NEW(pool, struct ArrowSchema, children);
    for (; !pool->failed && schema->n_children < children; schema->n_children++)
        schema->children[schema->n_children] = &all[schema->n_children];
    return !pool->failed;
}

static bool start_array(struct ArrowArray *array, int64_t rows, int64_t buffers, int64_t children)
{
    zi_pool *pool = zi_pool_new_handle(sizeof *pool);
    if (pool == NULL)
        return false;
    *array = (struct ArrowArray){.length = rows,
                                 .n_buffers = buffers,
                                 .buffers = ZI_NEW(pool, const void *, buffers),
                                 .children = ZI_NEW(pool, struct ArrowArray *, children),
                                 .release = release_array,
                                 .private_data = pool};
    struct ArrowArray *all = ZI_NEW(pool, struct ArrowArray, children);
    for (; !pool->failed && array->n_children < children; array->n_children++)
        array->children[array->n_children] = &all[array->n_children];
    return !pool->failed;
}

static void set_bit(uint8_t *bits, int64_t index)
{
    bits[index / 8] |= (uint8_t)(1U << (index % 8));
}

static void export_strings(const char *const *strings, struct ArrowArray *array)
{
    int64_t *offsets = ZI_NEW(array->private_data, int64_t, array->length + 1);
    if (offsets == NULL)
        return;
    for (int64_t i = 0; i < array->length; i++)
        offsets[i + 1] = offsets[i] + (strings[i] ? (int64_t)strlen(strings[i]) : 0);
    char *bytes = ZI_NEW_RAW(array->private_data, char, offsets[array->length] + 1);
    for (int64_t i = 0; bytes && i < array->length; i++)
        if (strings[i])
            memcpy(bytes + offsets[i], strings[i], (size_t)(offsets[i + 1] - offsets[i]));
    array->buffers[1] = offsets;
    array->buffers[2] = bytes;
}

static const void *export_numbers(const zi_result_column *column, int64_t rows, zi_pool *pool)
{
    const double *numbers = column->numbers;
    if (column->type == ZIC_CELL_NUMBER)
        return zi_pool_copy(pool, numbers, rows, sizeof *numbers);
    if (column->type == ZIC_CELL_INTEGER) {
        int64_t *integers = ZI_NEW_RAW(pool, int64_t, rows);
        for (int64_t i = 0; integers && i < rows; i++)
            integers[i] = isfinite(numbers[i]) ? (int64_t)numbers[i] : 0;
        return integers;
    }
    uint8_t *bits = ZI_NEW(pool, uint8_t, rows / 8 + 1);
    for (int64_t i = 0; bits && i < rows; i++)
        if (numbers[i] > 0)
            set_bit(bits, i);
    return bits;
}

static bool export_column(const zi_result_column *column, int64_t rows, struct ArrowSchema *schema,
                          struct ArrowArray *array)
{
    static const char *const formats[] = {[ZIC_CELL_NUMBER] = "g",
                                          [ZIC_CELL_INTEGER] = "l",
                                          [ZIC_CELL_BOOLEAN] = "b",
                                          [ZIC_CELL_TEXT] = "U"};
    bool is_text = column->type == ZIC_CELL_TEXT;
    if (!start_schema(schema, formats[column->type], column->name, 0) ||
        !start_array(array, rows, is_text ? 3 : 2, 0))
        return false;
    schema->flags = ARROW_NULLABLE;
    zi_pool *pool = array->private_data;
    uint8_t *valid = ZI_NEW(pool, uint8_t, rows / 8 + 1);
    for (int64_t i = 0; valid && i < rows; i++)
        if (is_text ? column->strings[i] == NULL : isnan(column->numbers[i]))
            array->null_count++;
        else
            set_bit(valid, i);
    array->buffers[0] = valid;
    if (is_text)
        export_strings(column->strings, array);
    else
        array->buffers[1] = export_numbers(column, rows, pool);
    return !pool->failed;
}

zic_status zic_result_to_arrow(const zic_result *result, struct ArrowSchema *schema,
                               struct ArrowArray *array, zic_error **error)
{
    ZI_REQUIRE_POINTER(result);
    ZI_REQUIRE_POINTER(schema);
    ZI_REQUIRE_POINTER(array);
    schema->release = NULL;
    array->release = NULL;
    bool done = start_schema(schema, "+s", "", result->column_count) &&
                start_array(array, result->rows, 1, result->column_count);
    for (int64_t c = 0; done && c < result->column_count; c++)
        done = export_column(&result->columns[c], result->rows, schema->children[c],
                             array->children[c]);
    if (done)
        return ZIC_OK;
    if (schema->release)
        schema->release(schema);
    if (array->release)
        array->release(array);
    return ZI_OUT_OF_MEMORY(error);
}
