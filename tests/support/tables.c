#include "tables.h"

#include "base/text.h"

#include <string.h>

enum {
    MOST_ROWS = 64,
    LONGEST_CELL = 128
};

zic_table *table_from_text(const char *csv)
{
    zic_table *table = NULL;
    assert_ok(zic_table_parse_csv(csv, (int64_t)strlen(csv), NULL, &table, &error));
    return table;
}

zic_design *design_from_text(const char *csv, const char *formula)
{
    zic_table *table = table_from_text(csv);
    zic_design *design = NULL;
    assert_ok(zic_design_from_formula(table, formula, &design, &error));
    zic_table_free(table);
    return design;
}

static void assert_text(zi_text *text, const char *expected)
{
    assert_string_equal(text->data ? text->data : "", expected);
    zi_text_free(text);
}

void assert_column_names(const zic_design *design, int32_t part, const char *expected)
{
    zi_text text = {0};
    for (int64_t j = 0; j < zic_design_column_count(design, part); j++)
        zi_text_add(&text, "%s%s", j ? " " : "", zic_design_column_name(design, part, j));
    assert_text(&text, expected);
}

void assert_column(const zic_design *design, int32_t part, int64_t column, const char *expected)
{
    zi_text text = {0};
    double values[MOST_ROWS];
    int64_t rows = zic_design_row_count(design);
    assert_true(rows <= MOST_ROWS);
    assert_ok(zic_design_column(design, part, column, values, rows, &error));
    for (int64_t i = 0; i < rows; i++)
        zi_text_add(&text, "%s%g", i ? " " : "", values[i]);
    assert_text(&text, expected);
}

void assert_table(const zic_table *table, const char *expected)
{
    zi_text text = {0};
    int64_t columns = zic_table_column_count(table);
    for (int64_t row = -1; row < zic_table_row_count(table); row++)
        for (int64_t j = 0; j < columns; j++) {
            char cell[LONGEST_CELL] = "";
            if (row >= 0)
                assert_ok(zic_table_cell(table, j, row, cell, sizeof cell, NULL, &error));
            const char *quote =
                *cell && zic_table_column_kind(table, j) == ZIC_COLUMN_TEXT ? "'" : "";
            zi_text_add(&text, "%s%s%s%c", quote, row < 0 ? zic_table_column_name(table, j) : cell,
                        quote, j + 1 < columns ? '|' : ';');
        }
    assert_text(&text, expected);
}
