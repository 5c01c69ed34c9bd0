/* Writes numbers for each row of a table as CSV. */
#include "csv.h"
#include "saved.h"

#include <string.h>

static void *grow(void *array, int64_t count, size_t size)
{
    void *grown = realloc(array, (size_t)count * size);
    if (grown == NULL)
        cli_fail("out of memory");
    return grown;
}

double *cli_add_column(cli_columns *columns, const char *name, const char *suffix)
{
    int64_t k = columns->count++;
    size_t size = strlen(name) + strlen(suffix) + 1;
    columns->names = grow(columns->names, columns->count, sizeof *columns->names);
    columns->values = grow(columns->values, columns->count, sizeof *columns->values);
    columns->names[k] = cli_allocate((int64_t)size, 1);
    snprintf(columns->names[k], size, "%s%s", name, suffix);
    columns->values[k] = cli_allocate(zic_table_row_count(columns->table), sizeof(double));
    return columns->values[k];
}

/* The table's columns that are copied, in its order. None may share a result's name. */
static int64_t *kept_columns(const cli_columns *columns, int64_t *count)
{
    int64_t width = zic_table_column_count(columns->table);
    int64_t *kept = cli_allocate(width, sizeof *kept);
    for (int k = 0; cli_repeated("keep", k); k++) {
        int64_t column = 0;
        CHECK(zic_table_find_column(columns->table, cli_repeated("keep", k), &column, &error));
        kept[column] = 1;
    }
    *count = 0;
    for (int64_t column = 0; column < width; column++) {
        if (!kept[column] && !cli_has("keep-all"))
            continue;
        for (int64_t k = 0; k < columns->count; k++)
            if (strcmp(columns->names[k], zic_table_column_name(columns->table, column)) == 0)
                cli_fail("cannot keep the column `%s`, as a result has that name",
                         columns->names[k]);
        kept[(*count)++] = column;
    }
    return kept;
}

void cli_print_columns(cli_columns *columns)
{
    const zic_table *table = columns->table;
    int64_t kept_count = 0, *kept = kept_columns(columns, &kept_count);
    cli_clear_progress();
    for (int64_t k = 0; k < kept_count + columns->count; k++) {
        cli_write_text(stdout, k < kept_count ? zic_table_column_name(table, kept[k])
                                              : columns->names[k - kept_count]);
        putchar(k + 1 < kept_count + columns->count ? ',' : '\n');
    }
    for (int64_t row = 0; row < zic_table_row_count(table) && !ferror_unlocked(stdout); row++) {
        for (int64_t k = 0; k < kept_count; k++) {
            cli_write_cell(stdout, table, kept[k], row);
            putchar_unlocked(',');
        }
        for (int64_t k = 0; k < columns->count; k++) {
            cli_write_number(stdout, columns->values[k][row]);
            putchar_unlocked(k + 1 < columns->count ? ',' : '\n');
        }
    }
    for (int64_t k = 0; k < columns->count; k++) {
        free(columns->names[k]);
        free(columns->values[k]);
    }
    free(columns->names);
    free(columns->values);
    free(kept);
}
