/* The one way that commands print a result table. */
#pragma once

#include "cli.h"

/* For a command's list of options. */
#define CLI_FORMAT_OPTION                                                                          \
    {                                                                                              \
        "format", "NAME", "text, csv, json, markdown or latex"                                     \
    }

/* The ZIC_FORMAT that --format or --json asks for; `usual` without them. */
int32_t cli_format(int32_t usual);

/* Writes a table to a file in a ZIC_FORMAT. */
void cli_write_result(FILE *file, const zic_result *table, int32_t format);

/* Prints a command's table in cli_format(usual), and frees it. Where the format has no place for
 * notes, they go to standard error. */
void cli_print_result(zic_result *table, int32_t usual);

/* The rows of a table as a JSON array. */
json_t *cli_result_json(const zic_result *table);

/* Adds a table to a fit's report, under `key` in JSON, and frees it. */
void cli_add_to_report(const cli_result *report, const char *key, zic_result *table);
