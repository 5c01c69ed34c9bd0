#include "csv.h"

#include <math.h>
#include <string.h>

static bool would_run(const char *text)
{
    char *end = NULL;
    if (*text == 0 || strchr("=+-@\t\r", *text) == NULL)
        return false;
    bool number = (*text == '+' || *text == '-') && !isnan(strtod(text, &end)) && *end == 0;
    return !number;
}

void cli_write_text(FILE *file, const char *text)
{
    bool disarm = would_run(text);
    if (!disarm && strpbrk(text, "\",;\t\r\n") == NULL) {
        fputs(text, file);
        return;
    }
    fputs(disarm ? "\"'" : "\"", file);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    fputc('"', file);
}

char *cli_cell(const zic_table *table, int64_t column, int64_t row)
{
    int64_t needed = 0;
    CHECK(zic_table_cell(table, column, row, NULL, 0, &needed, &error));
    char *text = cli_allocate(needed, 1);
    CHECK(zic_table_cell(table, column, row, text, needed, &needed, &error));
    return text;
}

void cli_write_cell(FILE *file, const zic_table *table, int64_t column, int64_t row)
{
    char *text = cli_cell(table, column, row);
    cli_write_text(file, *text ? text : "NA");
    free(text);
}
