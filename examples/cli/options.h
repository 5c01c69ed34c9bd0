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
