/* The options that read a table and make a design. */
#include "cli.h"

#include <string.h>
#include <unistd.h>

static bool has_read_data_set;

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

static zic_csv_options *options_for_data(void)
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
    has_read_data_set |= *table != NULL;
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
    CHECK(read_table(path, options_for_data(), &table, &error));
    return table;
}

zic_table *cli_parse_table(const char *bytes, int64_t size)
{
    zic_table *table = NULL;
    zic_csv_options *options = options_for_data();
    CHECK(zic_table_parse_csv(bytes, size, options, &table, &error));
    zic_csv_options_free(options);
    return table;
}

zic_table *cli_read_side_table(const char *path)
{
    zic_table *table = NULL;
    zic_error *fault = NULL;
    zic_csv_options *options = options_for_any_file();
    CHECK(zic_csv_options_set_keep_totals(options, true, &error));
    if (read_table(path, options, &table, &fault) != ZIC_OK)
        cli_fail("%s: %s", path, zic_error_message(fault));
    return table;
}

const char *cli_input_hint(const char *message)
{
    static const char *const hints[][2] = {{"name the file's encoding", " (--encoding)"},
                                           {"state the delimiter", " (--delimiter, --skip)"},
                                           {"use one mark, and state it", " (--decimal)"},
                                           {"state the order of day", " (--date-order)"},
                                           {"ask to keep totals", " (--keep-totals)"},
                                           {"declare it missing", " (see --missing and --text)"},
                                           {"read the column as text", " (--text)"}};
    if (has_read_data_set && strstr(message, " a number"))
        return " (a variable's labelled values are text; see --missing and --numeric)";
    for (size_t k = 0; k < sizeof hints / sizeof *hints; k++)
        if (strstr(message, hints[k][0]))
            return hints[k][1];
    return "";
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

/* The column's name and the level may hold equals signs too. */
static void set_reference(const zic_table *table, zic_formula *formula, const char *assignment)
{
    const char *equals = strchr(assignment, '=');
    if (equals == NULL)
        cli_fail("--reference takes COLUMN=LEVEL, not \"%s\"", assignment);
    size_t length = (size_t)(equals - assignment);
    for (int64_t j = 0; j < zic_table_column_count(table); j++) {
        const char *name = zic_table_column_name(table, j);
        size_t own = strlen(name);
        if (own > length && strncmp(assignment, name, own) == 0 && assignment[own] == '=')
            length = own;
    }
    char *column = memcpy(cli_allocate((int64_t)length + 1, 1), assignment, length);
    CHECK(zic_formula_set_reference(formula, column, assignment + length + 1, &error));
    free(column);
}

zic_design *cli_build_design(const zic_table *table, const char *formula)
{
    zic_formula *stated = NULL;
    CHECK(zic_formula_new(formula, &stated, &error));
    if (cli_has("weights") && cli_has("sampling-weights"))
        cli_fail("give --weights or --sampling-weights, not both");
    if (cli_has("sampling-weights"))
        CHECK(zic_formula_set_weights(stated, ZIC_WEIGHTS_SAMPLING, cli_text("sampling-weights"),
                                      &error));
    else
        CHECK(zic_formula_set_weights(stated, ZIC_WEIGHTS_FREQUENCY, cli_text("weights"), &error));
    CHECK(zic_formula_set_trials(stated, cli_text("trials"), &error));
    for (int k = 0; cli_repeated("reference", k); k++)
        set_reference(table, stated, cli_repeated("reference", k));
    zic_design *design = NULL;
    CHECK(zic_design_from_table(table, stated, &design, &error));
    zic_formula_free(stated);
    for (int g = 0; cli_active_group(g); g++)
        if (cli_active_group(g)->on_design)
            cli_active_group(g)->on_design(table, design);
    return design;
}

const cli_group design_group = {
    "Columns",
    (const cli_option[]){
        {"weights", "COLUMN", "frequency weights: how many times each row occurred"},
        {"sampling-weights", "COLUMN", "inverse probabilities of sampling; gives sandwich errors"},
        {"trials", "COLUMN", "the number of trials of each row, for the binomial family"},
        {"reference", "COLUMN=LEVEL", "the reference level of a factor; may be repeated"},
        {NULL}}};
