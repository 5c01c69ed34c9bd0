/* What the parts of the `zicount` command share. It uses the public headers alone. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <zicount/zicount.h>

enum {
    EXIT_NOT_CONVERGED = 1,
    EXIT_BAD_INPUT = 2
};

typedef struct {
    const char *name;  /* without the dashes; NULL ends a list */
    const char *value; /* its placeholder in the help; NULL for a switch */
    const char *help;
    enum {
        CLI_NO_FILE,
        CLI_FILE,
        CLI_FILE_FOR_EACH_CHAIN,
        CLI_FIGURE
    } writes; /* what its value names */
    bool in_library, takes_table;
} cli_option;

/* Options that belong together. Either stage may be NULL. */
typedef struct {
    const char *title;
    const cli_option *options;
    void (*check)(void);                     /* before any work, which may be long */
    void (*write)(const zic_report *report); /* its files, once the report is made */
} cli_group;

/* The command's own groups, as bits. The library lists those of each operation. */
enum {
    CLI_INPUT = 1, /* how a file is read */
    CLI_FILES = 2  /* what is written about one fit */
};

/* A command runs the library's operation of the same name, on the operands MODEL.json, DATA.csv and
 * FORMULA. All but its first three members may be NULL. */
typedef struct {
    const char *name, *operands; /* `operands` holds one word for each */
    unsigned groups;
    const cli_option *options; /* beyond the operation's */
    /* Gives the request the operands, if they are not the usual ones. */
    void (*prepare)(zic_request *request, const char *const *operands);
    void (*draw)(const zic_report *report); /* for --plot */
} cli_command;

/* Commands with code of their own; main.c lists them all. */
extern const cli_command compare_command, batch_command, field_command, risk_command, map_command;
extern const cli_group input_group, files_group, draws_group;

/* operation.c */
/* The summary of a command, and its groups of options, which end with NULL. */
const char *cli_summary(const cli_command *command);
const cli_group *const *cli_groups(const cli_command *command);
int cli_run_operation(const cli_command *command, const char *const *operands);
zic_fit *cli_load_fit(const char *path); /* from a path or "-" */
void cli_give_table(zic_request *request, const char *option, zic_table *table); /* and frees it */

/* print.c */
extern const cli_option cli_output_options[];
int32_t cli_format(int32_t usual); /* the ZIC_FORMAT that --format or --json asks for */
void cli_write_result(FILE *file, const zic_result *table, int32_t format);
/* Prints what --format, --json and --table ask for. */
void cli_print_report(const zic_report *report, double seconds_reading);
/* Lends a report's table by its name; NULL if it has none such. */
const zic_result *cli_find_table(const zic_report *report, const char *name);

/* files.c */
void cli_save_table(const zic_result *table, const char *path);
void cli_save_fit_table(const zic_fit *fit, const char *name, const char *path);

/* fit_plot.c */
#define CLI_PLOT_HELP "plot a rootogram, quantile residuals and coefficients; also .png or .pdf"
/* The same for --plot, with the rows of a report if it has any. */
void cli_draw_report(const zic_report *report);

/* Draws a figure and frees it, or ends the program. */
struct plot;
void cli_finish_plot(struct plot *figure, const char *path);

/* Says above a figure how the latent terms were treated in a ZIC_USE. */
void cli_caption_terms(struct plot *figure, const zic_prediction *prediction, int32_t use);
const double *cli_numbers(const zic_result *table, const char *column);

/* residual_plot.c: the panels of a check. `diagnostics`, the table of its tests, may be NULL. */
int cli_check_panel_count(const zic_result *diagnostics);
void cli_draw_checks(struct plot *figure, const zic_fit *fit, const zic_prediction *prediction,
                     const zic_result *diagnostics);

/* curve_plot.c */
void cli_draw_curves(const zic_report *report);

/* options.c: the parsed command line. A bad value ends the program with a message. */
bool cli_has(const char *option);
const char *cli_text(const char *option);                /* the last value given, or NULL */
const char *cli_repeated(const char *option, int index); /* NULL past the last */
int64_t cli_integer(const char *option, int64_t absent, int64_t least, int64_t most);
double cli_number(const char *option, double absent);
double cli_level(void); /* of intervals */
/* The index of the value in `words`, which ends with NULL. */
int32_t cli_word(const char *option, const char *const *words, int32_t absent);
/* The index-th group of the running command; NULL past the last. */
const cli_group *cli_active_group(int index);

/* support.c */
__attribute__((noreturn, format(printf, 1, 2))) void cli_fail(const char *format, ...);
void *cli_allocate(int64_t count, size_t size); /* zeroed */
void *cli_resize(void *array, int64_t count, size_t size);
double cli_seconds(void);
/* A copy of the library's words, for the caller to free, with "the option `x`" as "--x". */
char *cli_with_flags(const char *text);
/* Draws progress on a terminal's standard error. */
int32_t cli_progress(void *payload, const char *stage, double fraction);
void cli_clear_progress(void);

/* Takes a call whose last argument is `&error`, and ends the program if it fails. */
#define CHECK(call)                                                                                \
    do {                                                                                           \
        zic_error *error = NULL;                                                                   \
        if ((call) != ZIC_OK)                                                                      \
            cli_fail("%s", zic_error_message(error));                                              \
    } while (0)

/* input.c: a table from a path or "-". */
bool cli_is_standard_input(const char *path); /* which may be so once */
zic_table *cli_read_table(const char *path);
zic_csv_options *cli_data_options(void); /* for the caller to free */
/* A graph, knots or a mesh, which share the data's encoding but not their layout. */
zic_table *cli_read_side_table(const char *path);
/* The same, or neighbours or outlines in a format of their own. */
zic_table *cli_read_areas(const char *path, bool is_graph);
/* shapefile.c: NULL unless the path ends in .shp. */
zic_table *cli_read_shapefile(const char *path);
/* statistical.c: NULL unless the path ends as those of Stata, SPSS and SAS do. */
zic_table *cli_read_data_set(const char *path);
/* What to add to a message that wants a number, if labels took the place of some; otherwise "". */
const char *cli_label_advice(const char *message);

/* outputs.c: a stream whose bytes replace a file when it is committed, and not before. */
FILE *cli_create(void);
void cli_commit(FILE *stream, const char *path);
char *cli_chain_path(const char *prefix, int64_t chain); /* for the caller to free */
