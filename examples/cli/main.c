/* The `zicount` command: finds a subcommand and runs it. */
#include "options.h"

#include <string.h>

#define PLOT_OPTION(help) ((const cli_option[]){{"plot", "FILE.svg", help, CLI_FIGURE}, {NULL}})
#define COMMAND(...) (&(const cli_command){__VA_ARGS__})

static const cli_command *const commands[] = {
    COMMAND("fit", "DATA.csv FORMULA", CLI_INPUT | CLI_FILES, .draw = cli_draw_report),
    &compare_command,
    COMMAND("step", "DATA.csv FORMULA", CLI_INPUT | CLI_FILES, .draw = cli_draw_report),
    &batch_command,
    COMMAND("show", "MODEL.json", 0, PLOT_OPTION("plot the coefficients; also .png or .pdf"),
            .draw = cli_draw_report),
    COMMAND("table", "MODEL.json..."),
    COMMAND("predict", "MODEL.json DATA.csv", CLI_INPUT),
    COMMAND("margins", "MODEL.json DATA.csv", CLI_INPUT),
    COMMAND("means", "MODEL.json DATA.csv", CLI_INPUT),
    COMMAND("curves", "MODEL.json DATA.csv", CLI_INPUT,
            PLOT_OPTION("plot the curves with their bands; also .png or .pdf"),
            .draw = cli_draw_curves),
    COMMAND("total", "MODEL.json DATA.csv", CLI_INPUT),
    COMMAND("draws", "MODEL.json DATA.csv", CLI_INPUT),
    COMMAND("residuals", "MODEL.json DATA.csv", CLI_INPUT),
    COMMAND("check", "MODEL.json DATA.csv", CLI_INPUT, PLOT_OPTION(CLI_PLOT_HELP),
            .draw = cli_draw_report),
    COMMAND("simulate", "MODEL.json DATA.csv", CLI_INPUT),
    COMMAND("generate", "DATA.csv FORMULA", CLI_INPUT),
    &field_command,
    &risk_command,
    &map_command,
};

enum {
    COMMANDS = sizeof commands / sizeof commands[0]
};

static void print_usage(FILE *stream)
{
    fprintf(stream, "Usage: zicount COMMAND ... [options]\n\nModels for counts with excess "
                    "zeros.\n\nCommands:\n");
    for (int i = 0; i < COMMANDS; i++)
        fprintf(stream, "  %s %s\n      %s\n", commands[i]->name, commands[i]->operands,
                cli_summary(commands[i]));
    fprintf(stream,
            "\n`zicount COMMAND --help` lists its options. A file named - is standard input.\n"
            "Exit status: 0 for a result, 1 if a fit did not converge, 2 for bad input.\n");
}

static bool takes_group(const cli_command *command, const char *title)
{
    for (const cli_group *const *group = cli_groups(command); *group; group++)
        if (strcmp((*group)->title, title) == 0)
            return true;
    return false;
}

/* A command's first group is its own, and the first command takes every other group. */
static void print_manual(void)
{
    cli_manual_begin();
    for (int i = 0; i < COMMANDS; i++)
        cli_manual_command(commands[i]);
    puts(".SH SHARED OPTIONS");
    for (const cli_group *const *group = cli_groups(commands[0]) + 1; *group; group++) {
        printf(".SS %s\nFor", (*group)->title);
        for (int i = 0, listed = 0; i < COMMANDS; i++)
            if (takes_group(commands[i], (*group)->title))
                printf("%s \\fB%s\\fR", listed++ ? "," : "", commands[i]->name);
        puts(".");
        cli_manual_options((*group)->options);
    }
    cli_manual_end();
}

static int run(const cli_command *command, int argc, char **argv)
{
    const char *const *operands = cli_parse(command, cli_groups(command), argc, argv);
    int status = cli_run_operation(command, operands);
    cli_finish_outputs();
    return status;
}

int main(int argc, char **argv)
{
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
