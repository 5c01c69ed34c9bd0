/* Reports as JSON trees. As in base/json.h, NULL means that memory ran out, and is passed on. */
#pragma once

#include "base/json.h"
#include "tabular/result.h"

/* A number, or null unless it is finite. */
json_t *zi_json_finite(double x);

/* An object with the cells of one row, from the column `first` on. */
json_t *zi_result_row_json(const zic_result *result, int64_t row, int64_t first);

/* An array with an object for each row. */
json_t *zi_result_json(const zic_result *result);

/* An object with a member for each row, named by the text in its first column. */
json_t *zi_result_keyed_json(const zic_result *result);

/* Writes a tree, whatever the host's locale. Whole numbers get no decimal point. */
void zi_text_add_json(zi_text *text, const json_t *json);
