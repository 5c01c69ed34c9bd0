#include "print.h"

int32_t cli_format(int32_t usual)
{
    static const char *const names[] = {"text", "csv", "json", "markdown", "latex", NULL};
    return cli_word("format", names, cli_has("json") ? ZIC_FORMAT_JSON : usual);
}

/* A failure stays in the stream, whose state is checked when it is closed. */
static int32_t write_to_file(void *file, const char *bytes, int64_t size)
{
    fwrite(bytes, 1, (size_t)size, file);
    return 0;
}

void cli_write_result(FILE *file, const zic_result *table, int32_t format)
{
    cli_clear_progress();
    CHECK(zic_result_write(table, format, write_to_file, file, &error));
}

void cli_print_result(zic_result *table, int32_t usual)
{
    int32_t format = cli_format(usual);
    cli_write_result(stdout, table, format);
    if (format == ZIC_FORMAT_CSV || format == ZIC_FORMAT_JSON)
        for (int64_t i = 0; i < zic_result_note_count(table); i++)
            fprintf(stderr, "zicount: %s\n", zic_result_note(table, i));
    zic_result_free(table);
}

json_t *cli_result_json(const zic_result *table)
{
    json_t *rows = json_array();
    for (int64_t i = 0; i < zic_result_row_count(table); i++) {
        json_t *row = json_object();
        for (int64_t c = 0; c < zic_result_column_count(table); c++) {
            const double *numbers = zic_result_numbers(table, c);
            json_t *cell = numbers ? cli_json_number(numbers[i])
                                   : json_pack("s?", zic_result_text(table, c, i));
            if (zic_result_column_type(table, c) == ZIC_CELL_BOOLEAN && json_is_integer(cell)) {
                json_decref(cell);
                cell = json_boolean(numbers[i] != 0);
            }
            json_object_set_new(row, zic_result_column_name(table, c), cell);
        }
        json_array_append_new(rows, row);
    }
    return rows;
}

void cli_add_to_report(const cli_result *report, const char *key, zic_result *table)
{
    if (report->json) {
        json_object_set_new(report->json, key, cli_result_json(table));
    } else {
        putchar('\n');
        cli_write_result(stdout, table, ZIC_FORMAT_TEXT);
    }
    zic_result_free(table);
}
