/* The `zicount` command: finds a subcommand and runs it. */
#include "options.h"

#include <string.h>

enum {
    MOST = 64
};

static const cli_command *commands[MOST];
static struct {
    const cli_group *group;
    unsigned kind;
} groups[MOST];
static int command_count, group_count;

void cli_register_command(const cli_command *command)
{
    commands[command_count++] = command;
}

void cli_register_group(const cli_group *group, unsigned kind)
{
    groups[group_count].group = group;
    groups[group_count++].kind = kind;
}

static void print_usage(FILE *stream)
{
    fprintf(stream, "Usage: zicount COMMAND ... [options]\n\nModels for counts with excess "
                    "zeros.\n\nCommands:\n");
    for (int i = 0; i < command_count; i++)
        fprintf(stream, "  %-9s %-24s %s\n", commands[i]->name, commands[i]->operands,
                commands[i]->summary);
    fprintf(stream,
            "\n`zicount COMMAND --help` lists its options. A file named - is standard input.\n"
            "Exit status: 0 for a result, 1 if a fit did not converge, 2 for bad input.\n");
}

static void print_manual(void)
{
    cli_manual_begin();
    for (int i = 0; i < command_count; i++)
        cli_manual_command(commands[i]);
    puts(".SH SHARED OPTIONS");
    for (int g = 0; g < group_count; g++) {
        printf(".SS %s\nFor", groups[g].group->title);
        for (int i = 0, listed = 0; i < command_count; i++)
            if (commands[i]->groups & groups[g].kind)
                printf("%s \\fB%s\\fR", listed++ ? "," : "", commands[i]->name);
        puts(".");
        cli_manual_options(groups[g].group->options);
    }
    cli_manual_end();
}

static int run(const cli_command *command, int argc, char **argv)
{
    static const cli_group *active[MOST + 1];
    for (int i = 0, count = 0; i < group_count; i++)
        if (groups[i].kind & command->groups)
            active[count++] = groups[i].group;
    int status = command->run(cli_parse(command, active, argc, argv));
    if (fflush(stdout) != 0 || ferror(stdout))
        cli_fail("cannot write the output");
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_BAD_INPUT;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--manual") == 0) {
        print_manual();
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("zicount %s (row kernel: %s; BLAS kernel: %s)\n", zic_version(),
               zic_instruction_set(), zic_blas_kernel());
        return EXIT_SUCCESS;
    }
    for (int i = 0; i < command_count; i++)
        if (strcmp(argv[1], commands[i]->name) == 0)
            return run(commands[i], argc - 1, argv + 1);
    cli_fail("unknown command \"%s\"; see `zicount --help`", argv[1]);
}
