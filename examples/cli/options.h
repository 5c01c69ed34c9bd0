/* How main hands the command line to the parser. */
#pragma once

#include "cli.h"

/* Parses what follows a command's name and returns its operands. `groups` ends with NULL.
 * Prints the command's help and exits on --help. */
const char *const *cli_parse(const cli_command *command, const cli_group *const *groups, int argc,
                             char **argv);

/* manual.c: the parts of the man page, in roff. */
void cli_manual_begin(void);
void cli_manual_command(const cli_command *command);
void cli_manual_options(const cli_option *options);
void cli_manual_end(void);

/* An option as it stands on the command line. */
typedef struct {
    const cli_option *option;
    const char *value;
} cli_given;

/* The options in the order given; NULL past the last. */
const cli_given *cli_given_option(int index);

/* outputs.c: ends the program if a file cannot be written, or would replace another of its own.
 * `operands` ends with NULL. */
void cli_guard_outputs(const cli_given *given, int count, const char *const *operands);
void cli_finish_outputs(void);
