/* CSV and JSON: the formats that keep every digit. */
#include "tabular/formats.h"

#include <math.h>

/* Whether a spreadsheet would take the text for a formula. A signed number is harmless. */
static bool would_run(const char *string)
{
    char *end = NULL;
    if (*string == 0 || strchr("=+-@\t\r", *string) == NULL)
        return false;
    bool has_sign = *string == '+' || *string == '-';
    return !(has_sign && !isnan(zi_string_to_double(string, &end)) && *end == 0);
}

static void add_csv_text(zi_text *text, const char *string)
{
    bool disarm = would_run(string);
    if (!disarm && strpbrk(string, "\",;\t\r\n") == NULL) {
        zi_text_add_string(text, string);
        return;
    }
    zi_text_add_string(text, disarm ? "\"'" : "\"");
    for (; *string; string++)
        zi_text_add_bytes(text, *string == '"' ? "\"\"" : string, *string == '"' ? 2 : 1);
    zi_text_add_string(text, "\"");
}

static void add_csv_cell(const zi_result_column *column, int64_t row, zi_text *text)
{
    if (column->type == ZIC_CELL_TEXT) {
        add_csv_text(text, column->strings[row] ? column->strings[row] : "NA");
        return;
    }
    double x = column->numbers[row];
    if (!isfinite(x))
        zi_text_add_string(text, isnan(x) ? "NA" : x > 0 ? "Inf" : "-Inf");
    else if (column->type == ZIC_CELL_BOOLEAN)
        zi_text_add_string(text, x != 0 ? "TRUE" : "FALSE");
    else
        zi_text_add_exact(text, x);
}

void zi_result_add_csv_header(const zic_result *result, zi_text *text)
{
    for (int64_t c = 0; c < result->column_count; c++) {
        add_csv_text(text, result->columns[c].name);
        zi_text_add_bytes(text, c + 1 < result->column_count ? "," : "\n", 1);
    }
}

void zi_result_add_csv_row(const zic_result *result, int64_t row, zi_text *text)
{
    for (int64_t c = 0; c < result->column_count; c++) {
        add_csv_cell(&result->columns[c], row, text);
        zi_text_add_bytes(text, c + 1 < result->column_count ? "," : "\n", 1);
    }
}

void zi_text_add_json_number(zi_text *text, double x)
{
    if (isfinite(x))
        zi_text_add_exact(text, x);
    else
        zi_text_add_string(text, "null");
}

void zi_text_add_json_string(zi_text *text, const char *string)
{
    if (string == NULL) {
        zi_text_add_string(text, "null");
        return;
    }
    zi_text_add_string(text, "\"");
    for (; *string; string++)
        if ((unsigned char)*string < ' ')
            zi_text_add(text, "\\u%04x", (unsigned)*string);
        else if (*string == '"' || *string == '\\')
            zi_text_add(text, "\\%c", *string);
        else
            zi_text_add_bytes(text, string, 1);
    zi_text_add_string(text, "\"");
}

void zi_result_add_json_row(const zic_result *result, int64_t row, zi_text *text)
{
    zi_text_add_string(text, "{");
    for (int64_t c = 0; c < result->column_count; c++) {
        const zi_result_column *column = &result->columns[c];
        zi_text_add_string(text, c > 0 ? ", " : "");
        zi_text_add_json_string(text, column->name);
        zi_text_add_string(text, ": ");
        if (column->type == ZIC_CELL_TEXT)
            zi_text_add_json_string(text, column->strings[row]);
        else if (column->type == ZIC_CELL_BOOLEAN && !isnan(column->numbers[row]))
            zi_text_add_string(text, column->numbers[row] != 0 ? "true" : "false");
        else
            zi_text_add_json_number(text, column->numbers[row]);
    }
    zi_text_add_string(text, "}");
}
