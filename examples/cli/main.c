/* The `zicount` command: finds a subcommand and runs it. */
#include "options.h"

#include <string.h>

static const cli_command *const commands[] = {
    &fit_command,      &compare_command, &step_command,      &batch_command, &show_command,
    &predict_command,  &margins_command, &residuals_command, &check_command, &simulate_command,
    &generate_command, &field_command,   &map_command};

/* In the order of the help, and of what they add to a report. */
static const struct {
    const cli_group *group;
    unsigned kind;
} groups[] = {
    {&model_group, CLI_MODEL},
    {&design_group, CLI_DESIGN},
    {&method_group, CLI_METHOD},
    {&geometry_group, CLI_DESIGN},
    {&inla_group, CLI_METHOD},
    {&posterior_group, CLI_METHOD},
    {&uncertainty_group, CLI_RESULT},
    {&tests_group, CLI_RESULT},
    {&after_fit_group, CLI_RESULT},
    {&effects_group, CLI_RESULT},
    {&draws_group, CLI_RESULT},
    {&input_group, CLI_INPUT},
    {&running_group, CLI_METHOD | CLI_RUNNING},
};

enum {
    COMMANDS = sizeof commands / sizeof commands[0],
    GROUPS = sizeof groups / sizeof groups[0]
};

static void print_usage(FILE *stream)
{
    fprintf(stream, "Usage: zicount COMMAND ... [options]\n\nModels for counts with excess "
                    "zeros.\n\nCommands:\n");
    for (int i = 0; i < COMMANDS; i++)
        fprintf(stream, "  %s %s\n      %s\n", commands[i]->name, commands[i]->operands,
                commands[i]->summary);
    fprintf(stream,
            "\n`zicount COMMAND --help` lists its options. A file named - is standard input.\n"
            "Exit status: 0 for a result, 1 if a fit did not converge, 2 for bad input.\n");
}

static void print_manual(void)
{
    cli_manual_begin();
    for (int i = 0; i < COMMANDS; i++)
        cli_manual_command(commands[i]);
    puts(".SH SHARED OPTIONS");
    for (int g = 0; g < GROUPS; g++) {
        printf(".SS %s\nFor", groups[g].group->title);
        for (int i = 0, listed = 0; i < COMMANDS; i++)
            if (commands[i]->groups & groups[g].kind)
                printf("%s \\fB%s\\fR", listed++ ? "," : "", commands[i]->name);
        puts(".");
        cli_manual_options(groups[g].group->options);
    }
    cli_manual_end();
}

static int run(const cli_command *command, int argc, char **argv)
{
    static const cli_group *active[GROUPS + 1];
    for (int i = 0, count = 0; i < GROUPS; i++)
        if (groups[i].kind & command->groups)
            active[count++] = groups[i].group;
    int status = command->run(cli_parse(command, active, argc, argv));
    cli_finish_outputs();
    return status;
}

int main(int argc, char **argv)
{
    cli_write_family_help();
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_BAD_INPUT;
    }
    if (argc == 3 && strcmp(argv[1], "help") == 0) {
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    if (strcmp(argv[1], "help") == 0 || strcmp(argv[1], "--help") == 0 ||
        strcmp(argv[1], "-h") == 0) {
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
    for (int i = 0; i < COMMANDS; i++)
        if (strcmp(argv[1], commands[i]->name) == 0)
            return run(commands[i], argc - 1, argv + 1);
    cli_fail("unknown command \"%s\"; see `zicount --help`", argv[1]);
}
