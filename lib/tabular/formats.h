/* The writers of a result table, and of the cells in it. */
#pragma once

#include "tabular/result.h"

static inline void zi_text_add_string(zi_text *text, const char *string)
{
    zi_text_add_bytes(text, string, (int64_t)strlen(string));
}

/* Digits that read back as the same finite double. */
void zi_text_add_exact(zi_text *text, double x);

/* A JSON number, or null unless finite; a JSON string, or null for NULL. */
void zi_text_add_json_number(zi_text *text, double x);
void zi_text_add_json_string(zi_text *text, const char *string);

/* The formats for programs go row by row. */
void zi_result_add_csv_header(const zic_result *result, zi_text *text);
void zi_result_add_csv_row(const zic_result *result, int64_t row, zi_text *text);
void zi_result_add_json_row(const zic_result *result, int64_t row, zi_text *text);

/* A number rounded for people, in a column's style; nothing for NaN. */
void zi_text_add_rounded(zi_text *text, double x, int32_t style);

/* Where a table goes. Without a sink, it stays in the text. */
typedef struct {
    zi_text *text;
    zic_write_callback sink;
    void *payload;
    bool stopped; /* by the sink */
} zi_table_output;

/* Between rows: hands a long text on to the sink, and returns whether to go on. */
bool zi_table_output_continues(zi_table_output *output);

/* The whole table as text, Markdown or LaTeX. */
void zi_result_add_aligned(const zic_result *result, int32_t format, zi_table_output *output);
