/* Any bytes give a table whose cells and levels can be read, and a design and a graph, or an
 * error. */
#include "fuzz.h"

#include <zicount/geometry.h>

static zic_csv_options *choose_options(uint8_t bits)
{
    zic_csv_options *options = NULL;
    REQUIRE(zic_csv_options_new(&options, NULL) == ZIC_OK);
    REQUIRE(zic_csv_options_set_delimiter(options, "\0,; "[bits & 3], NULL) == ZIC_OK);
    REQUIRE(zic_csv_options_set_decimal(options, "\0\0.,"[bits >> 2 & 3], NULL) == ZIC_OK);
    REQUIRE(!(bits & 16) || zic_csv_options_set_skip(options, 1, NULL) == ZIC_OK);
    REQUIRE(!(bits & 32) || zic_csv_options_add_missing(options, "-9", NULL) == ZIC_OK);
    REQUIRE(!(bits & 64) || zic_csv_options_add_text_column(options, "y", NULL) == ZIC_OK);
    return options;
}

static void read_column(const zic_table *table, int64_t column)
{
    zic_error *error = NULL;
    int64_t rows = zic_table_row_count(table), levels = 0, needed = 0;
    int32_t *codes = malloc((size_t)rows * sizeof *codes + 1);
    REQUIRE(codes != NULL);
    if (accepted(zic_table_codes(table, column, codes, rows, &levels, &error), &error))
        for (int64_t row = 0; row < rows; row++) {
            REQUIRE(zic_table_cell(table, column, row, NULL, 0, &needed, NULL) == ZIC_OK);
            REQUIRE(codes[row] >= -1 && codes[row] < levels && (codes[row] < 0) == (needed == 1));
        }
    free(codes);
}

/* The last byte also chooses the options; a line end chooses the defaults. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    zic_error *error = NULL;
    zic_table *table = NULL;
    zic_design *design = NULL;
    zic_csv_options *options = choose_options(size ? data[size - 1] ^ '\n' : 0);
    if (accepted(zic_table_parse_csv((const char *)data, (int64_t)size, options, &table, &error),
                 &error)) {
        for (int64_t column = 0; column < zic_table_column_count(table); column++)
            read_column(table, column);
        accepted(zic_design_from_formula(table, "~ .", &design, &error), &error);
    }
    zic_graph *graph = NULL;
    if (table)
        accepted(zic_graph_from_table(table, &graph, &error), &error);
    zic_graph_free(graph);
    zic_design_free(design);
    zic_table_free(table);
    zic_csv_options_free(options);
    return 0;
}
