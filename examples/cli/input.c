/* The options that read a table. */
#include "cli.h"

#include <string.h>
#include <unistd.h>

static int32_t character(const char *option)
{
    static const char *const names[][2] = {{"tab", "\t"},  {"\\t", "\t"},      {"space", " "},
                                           {"comma", ","}, {"semicolon", ";"}, {"point", "."}};
    const char *text = cli_text(option);
    for (size_t i = 0; text && i < sizeof names / sizeof *names; i++)
        if (strcmp(text, names[i][0]) == 0)
            text = names[i][1];
    if (text && strlen(text) != 1)
        cli_fail("--%s takes one character, not \"%s\"", option, text);
    return text ? (unsigned char)*text : 0;
}

bool cli_is_standard_input(const char *path)
{
    static bool taken;
    if (strcmp(path, "-") != 0)
        return false;
    if (taken)
        cli_fail("two files cannot both come from standard input");
    taken = true;
    return true;
}

static zic_csv_options *options_for_any_file(void)
{
    zic_csv_options *options = NULL;
    CHECK(zic_csv_options_new(&options, &error));
    if (cli_has("encoding"))
        CHECK(zic_csv_options_set_encoding(options, cli_text("encoding"), &error));
    return options;
}

zic_csv_options *cli_data_options(void)
{
    zic_csv_options *options = options_for_any_file();
    CHECK(zic_csv_options_set_delimiter(options, character("delimiter"), &error));
    CHECK(zic_csv_options_set_decimal(options, character("decimal"), &error));
    CHECK(zic_csv_options_set_skip(options, cli_integer("skip", -1, 0, INT64_MAX), &error));
    static const char *const orders[] = {"auto", "dmy", "mdy", "ymd", NULL};
    CHECK(zic_csv_options_set_date_order(options, cli_word("date-order", orders, ZIC_DATES_DETECT),
                                         &error));
    CHECK(zic_csv_options_set_keep_totals(options, cli_has("keep-totals"), &error));
    for (int k = 0; cli_repeated("missing", k); k++)
        CHECK(zic_csv_options_add_missing(options, cli_repeated("missing", k), &error));
    for (int k = 0; cli_repeated("text", k); k++)
        CHECK(zic_csv_options_add_text_column(options, cli_repeated("text", k), &error));
    return options;
}

/* Frees the options. */
static zic_status read_table(const char *path, zic_csv_options *options, zic_table **table,
                             zic_error **error)
{
    *table = cli_read_data_set(path);
    zic_status status = *table ? ZIC_OK
                        : cli_is_standard_input(path)
                            ? zic_table_read_csv_descriptor(STDIN_FILENO, options, table, error)
                            : zic_table_read_csv(path, options, table, error);
    zic_csv_options_free(options);
    return status;
}

zic_table *cli_read_table(const char *path)
{
    zic_table *table = NULL;
    CHECK(read_table(path, cli_data_options(), &table, &error));
    return table;
}

static zic_status read_side_table(const char *path, zic_table **table, zic_error **fault)
{
    zic_csv_options *options = options_for_any_file();
    CHECK(zic_csv_options_set_keep_totals(options, true, &error));
    return read_table(path, options, table, fault);
}

zic_table *cli_read_side_table(const char *path)
{
    zic_table *table = NULL;
    zic_error *fault = NULL;
    if (read_side_table(path, &table, &fault) != ZIC_OK)
        cli_fail("%s: %s", path, zic_error_message(fault));
    return table;
}

/* The library sees only a table, so it is tried here, where a message can name the file. */
static zic_status try_areas(const zic_table *table, bool is_graph, zic_error **fault)
{
    zic_result *vertices = NULL;
    zic_graph *graph = NULL;
    zic_status status = zic_table_outlines(table, &vertices, is_graph ? NULL : fault);
    if (status != ZIC_OK && is_graph)
        status = zic_graph_from_table(table, &graph, fault);
    zic_result_free(vertices);
    zic_graph_free(graph);
    return status;
}

zic_table *cli_read_areas(const char *path, bool is_graph)
{
    zic_error *fault = NULL;
    zic_table *table = cli_read_shapefile(path);
    if (table == NULL)
        CHECK(zic_table_read_areas(path, &table, &error));
    if (table)
        return table;
    zic_status status = read_side_table(path, &table, &fault);
    if (status == ZIC_ERROR_DATA)
        cli_fail("%s is no file of %s; as CSV, %s", path,
                 is_graph ? "outlines, nor a GAL or INLA graph" : "outlines",
                 zic_error_message(fault));
    if (status != ZIC_OK || try_areas(table, is_graph, &fault) != ZIC_OK)
        cli_fail("%s: %s", path, zic_error_message(fault));
    return table;
}

const cli_group input_group = {
    "Reading the data",
    (const cli_option[]){
        {"encoding", "NAME",
         "the files' encoding, such as windows-1252 or UTF-16 (default: UTF-8)"},
        {"delimiter", "CHARACTER", "what separates cells; also tab or space (default: detected)"},
        {"decimal", "MARK", "the decimal mark, point or comma (default: detected)"},
        {"skip", "N", "the number of lines above the header (default: detected)"},
        {"date-order", "ORDER", "of dates such as 01/02/03: dmy, mdy or ymd (default: detected)"},
        {"keep-totals", NULL, "read a row that sums the others as an observation"},
        {"missing", "TEXT", "one more spelling of a missing value; may be repeated"},
        {"text", "COLUMN", "read a column as text whatever it holds; may be repeated"},
        {"numeric", "COLUMN",
         "read the numbers of a Stata or SPSS variable, and not their labels; may be repeated"},
        {NULL}}};
