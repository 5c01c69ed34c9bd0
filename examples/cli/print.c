/* The one way that commands print a report. */
#include "cli.h"

#include <string.h>

const cli_option cli_output_options[] = {
    {"format", "NAME",
     "text, csv, json, markdown or latex (default: text, or csv for a table of rows)"},
    {"json", NULL, "print the report as JSON"},
    {"table", "NAME", "print only this table of the report, or of the fit"},
    {NULL}};

/* A failure stays in the stream, whose state is checked when it is closed. */
static int32_t write_to_file(void *file, const char *bytes, int64_t size)
{
    fwrite(bytes, 1, (size_t)size, file);
    return 0;
}

void cli_write_result(FILE *file, const zic_result *table, int32_t format)
{
    CHECK(zic_result_write(table, format, write_to_file, file, &error));
}

const zic_result *cli_find_table(const zic_report *report, const char *name)
{
    for (int64_t k = 0; zic_report_table(report, k); k++)
        if (strcmp(zic_report_table_name(report, k), name) == 0)
            return zic_report_table(report, k);
    return NULL;
}

/* Where the format has no place for notes, they go to standard error. */
static void print_table(const zic_result *table, int32_t format)
{
    cli_write_result(stdout, table, format);
    if (format == ZIC_FORMAT_CSV || format == ZIC_FORMAT_JSON)
        for (int64_t i = 0; i < zic_result_note_count(table); i++)
            fprintf(stderr, "zicount: %s\n", zic_result_note(table, i));
}

static void print_named_table(const zic_report *report, const char *name, int32_t format)
{
    zic_result *described = NULL;
    zic_error *fault = NULL;
    if (cli_find_table(report, name) == NULL &&
        zic_fit_describe(zic_report_fit(report, 0), name, cli_level(), &described, &fault)) {
        char names[512] = "";
        for (int64_t k = 0; zic_report_table(report, k); k++)
            snprintf(names + strlen(names), sizeof names - strlen(names), k ? ", %s" : "%s",
                     zic_report_table_name(report, k));
        cli_fail("the report's tables are %s; %s", names,
                 zic_report_fit(report, 0) ? zic_error_message(fault) : "it has no other");
    }
    print_table(described ? described : cli_find_table(report, name), format);
    zic_result_free(described);
}

/* False if there is none. */
static bool print_titled_tables(const zic_report *report, int32_t format)
{
    bool any = false;
    for (int64_t k = 0; zic_report_table(report, k); k++)
        if (*zic_result_title(zic_report_table(report, k))) {
            fputs(any ? "\n" : "", stdout);
            print_table(zic_report_table(report, k), format);
            any = true;
        }
    return any;
}

/* The library cannot know how long the files took to read. */
static void print_json(const char *json, double seconds_reading)
{
    static const char timing[] = "\n \"seconds\": {";
    const char *found = strstr(json, timing), *rest = found ? found + strlen(timing) : json;
    if (found) {
        fwrite(json, 1, (size_t)(rest - json), stdout);
        printf("\n  \"read\": %.9f,", seconds_reading);
    }
    fputs(rest, stdout);
}

int32_t cli_format(int32_t usual)
{
    static const char *const names[] = {"text", "csv", "json", "markdown", "latex", NULL};
    int32_t format = cli_word("format", names, cli_has("json") ? ZIC_FORMAT_JSON : usual);
    if (cli_has("json") && format != ZIC_FORMAT_JSON)
        cli_fail("--json contradicts --format %s", cli_text("format"));
    return format;
}

void cli_print_report(const zic_report *report, double seconds_reading)
{
    const char *text = zic_report_text(report), *json = zic_report_json(report);
    int32_t format = cli_format(*text ? ZIC_FORMAT_TEXT : ZIC_FORMAT_CSV);
    cli_clear_progress();
    if (zic_report_error(report) && format != ZIC_FORMAT_TEXT)
        return;
    if (cli_has("table"))
        print_named_table(report, cli_text("table"), format);
    else if (format == ZIC_FORMAT_TEXT && *text)
        fputs(text, stdout);
    else if (format == ZIC_FORMAT_JSON && json)
        print_json(json, seconds_reading);
    else if (format < ZIC_FORMAT_MARKDOWN || !print_titled_tables(report, format))
        print_table(zic_report_table(report, 0), format);
}
