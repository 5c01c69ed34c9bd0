#include "tabular/json.h"

#include "tabular/formats.h"

#include <math.h>

json_t *zi_json_finite(double x)
{
    return isfinite(x) ? json_real(x) : json_null();
}

static json_t *cell_json(const zi_result_column *column, int64_t row)
{
    if (column->type == ZIC_CELL_TEXT)
        return column->strings[row] ? json_string(column->strings[row]) : json_null();
    double x = column->numbers[row];
    return column->type == ZIC_CELL_BOOLEAN && !isnan(x) ? json_boolean(x != 0) : zi_json_finite(x);
}

json_t *zi_result_row_json(const zic_result *result, int64_t row, int64_t first)
{
    json_t *object = result && !result->pool.failed ? json_object() : NULL;
    for (int64_t c = first; object && c < result->column_count; c++)
        zi_json_set(&object, result->columns[c].name, cell_json(&result->columns[c], row));
    return object;
}

json_t *zi_result_json(const zic_result *result)
{
    json_t *array = result && !result->pool.failed ? json_array() : NULL;
    for (int64_t row = 0; array && row < result->rows; row++)
        zi_json_append(&array, zi_result_row_json(result, row, 0));
    return array;
}

json_t *zi_result_keyed_json(const zic_result *result)
{
    json_t *object = result && !result->pool.failed ? json_object() : NULL;
    for (int64_t row = 0; object && row < result->rows; row++)
        zi_json_set(&object, zic_result_text(result, 0, row), zi_result_row_json(result, row, 1));
    return object;
}

static void start_line(zi_text *text, bool after_another, int depth)
{
    zi_text_add_string(text, after_another ? ",\n" : "\n");
    for (int k = 0; k < depth; k++)
        zi_text_add_string(text, " ");
}

static void add_value(zi_text *text, json_t *json, int depth)
{
    size_t count = 0;
    if (json_is_object(json)) {
        zi_text_add_string(text, "{");
        for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
            start_line(text, count++ > 0, depth + 1);
            zi_text_add_json_string(text, json_object_iter_key(at));
            zi_text_add_string(text, ": ");
            add_value(text, json_object_iter_value(at), depth + 1);
        }
    } else if (json_is_array(json)) {
        zi_text_add_string(text, "[");
        for (; count < json_array_size(json); count++) {
            start_line(text, count > 0, depth + 1);
            add_value(text, json_array_get(json, count), depth + 1);
        }
    } else if (json_is_number(json)) {
        zi_text_add_exact(text, json_number_value(json));
    } else if (json_is_boolean(json)) {
        zi_text_add_string(text, json_is_true(json) ? "true" : "false");
    } else {
        zi_text_add_json_string(text, json_string_value(json));
    }
    if (count > 0)
        start_line(text, false, depth);
    zi_text_add_string(text, json_is_object(json) ? "}" : json_is_array(json) ? "]" : "");
}

void zi_text_add_json(zi_text *text, const json_t *json)
{
    text->failed |= json == NULL;
    add_value(text, (json_t *)json, 0);
    zi_text_add_string(text, "\n");
}
