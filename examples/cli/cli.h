/* What the parts of the `zicount` command share. It uses the public headers alone. */
#pragma once

#include <jansson.h>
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
} cli_option;

/* A fitted model with what it was fitted to, and the report that --json prints. */
typedef struct {
    const zic_table *table;
    const zic_design *design;
    const zic_spec *spec;
    const zic_fit *fit;
    json_t *json; /* NULL without --json; output for people then goes to stdout */
} cli_result;

/* Options that belong together, and what they do at each stage. Any stage may be NULL. */
typedef struct {
    const char *title;
    const cli_option *options;
    void (*on_spec)(zic_spec *spec);
    void (*on_design)(const zic_table *table, zic_design *design);
    /* May replace the fit, as by one with other errors, before it is reported. */
    void (*revise)(const cli_result *result, zic_fit **fit);
    /* Runs after the summary is printed, and before the JSON report is. */
    void (*on_result)(const cli_result *result);
} cli_group;

/* The groups that a command takes, as bits. */
enum {
    CLI_INPUT = 1,   /* how a file is read */
    CLI_DESIGN = 2,  /* what a design takes beyond its formula */
    CLI_MODEL = 4,   /* family and zero mechanism */
    CLI_METHOD = 8,  /* the rest of a spec */
    CLI_RESULT = 16, /* what is done with one fit */
    CLI_RUNNING = 32 /* threads and seed, which CLI_METHOD includes */
};

typedef struct {
    const char *name, *operands, *summary; /* `operands` holds one word for each */
    unsigned groups;
    const cli_option *options; /* its own; may be NULL */
    int (*run)(const char *const *operands);
} cli_command;

/* Each is defined in its own file, and listed in main.c. */
extern const cli_command fit_command, compare_command, step_command, batch_command, show_command,
    predict_command, margins_command, residuals_command, check_command, simulate_command,
    generate_command, field_command, map_command;
extern const cli_group model_group, design_group, method_group, geometry_group, inla_group,
    posterior_group, uncertainty_group, tests_group, after_fit_group, effects_group, draws_group,
    input_group, running_group;

/* options.c: the parsed command line. A bad value ends the program with a message. */
bool cli_has(const char *option);
const char *cli_text(const char *option);                /* the last value given, or NULL */
const char *cli_repeated(const char *option, int index); /* NULL past the last */
int64_t cli_integer(const char *option, int64_t absent, int64_t least, int64_t most);
double cli_number(const char *option, double absent);
double cli_level(void); /* of intervals */
int32_t cli_choice(const char *option, int32_t choice, int32_t absent);
/* The index of the value in `words`, which ends with NULL. */
int32_t cli_word(const char *option, const char *const *words, int32_t absent);
/* The index-th group of the running command; NULL past the last. */
const cli_group *cli_active_group(int index);

/* support.c */
__attribute__((noreturn, format(printf, 1, 2))) void cli_fail(const char *format, ...);
void *cli_allocate(int64_t count, size_t size); /* zeroed */
void *cli_resize(void *array, int64_t count, size_t size);
double cli_seconds(void);
int cli_text_width(const char *text); /* in characters */
json_t *cli_json_number(double x);    /* null unless finite */
void cli_print_json(json_t *json);    /* and frees it */
/* Draws progress on a terminal's standard error. */
int32_t cli_progress(void *payload, const char *stage, double fraction);
void cli_clear_progress(void);

/* Takes a call whose last argument is `&error`, and ends the program if it fails. */
#define CHECK(call)                                                                                \
    do {                                                                                           \
        zic_error *error = NULL;                                                                   \
        if ((call) != ZIC_OK)                                                                      \
            cli_fail("%s%s", zic_error_message(error), cli_input_hint(zic_error_message(error)));  \
    } while (0)

/* Prints the text of a call that follows zic_fit_summary's rule, given its leading arguments. */
#define PRINT_TEXT(function, ...)                                                                  \
    do {                                                                                           \
        int64_t needed = 0;                                                                        \
        CHECK(function(__VA_ARGS__, NULL, 0, &needed, &error));                                    \
        char *printed = cli_allocate(needed, 1);                                                   \
        CHECK(function(__VA_ARGS__, printed, needed, &needed, &error));                            \
        cli_clear_progress();                                                                      \
        fputs(printed, stdout);                                                                    \
        free(printed);                                                                             \
    } while (0)

/* input.c: a table from a path or "-", and a design with every group's on_design applied. */
bool cli_is_standard_input(const char *path); /* which may be so once */
/* The options that follow the advice in one of the library's messages about a file, or "". */
const char *cli_input_hint(const char *message);
zic_table *cli_read_table(const char *path);
zic_table *cli_parse_table(const char *bytes, int64_t size);
/* A graph, knots or a mesh, which share the data's encoding but not their layout. */
zic_table *cli_read_side_table(const char *path);
/* statistical.c: NULL unless the path ends as those of Stata, SPSS and SAS do. */
zic_table *cli_read_data_set(const char *path);
zic_design *cli_build_design(const zic_table *table, const char *formula);

/* outputs.c: a stream whose bytes replace a file when it is committed, and not before. */
FILE *cli_create(void);
void cli_commit(FILE *stream, const char *path);
char *cli_chain_path(const char *prefix, int64_t chain); /* for the caller to free */

/* model.c */
/* Fills in the help of --family from the library's own list. */
void cli_write_family_help(void);
/* Reads a family's name or a shorthand such as zinb. Only a shorthand sets `zeros`. */
void cli_parse_family(const char *name, int32_t *family, int32_t *zeros);
/* A spec with every group's on_spec applied. */
zic_spec *cli_new_spec(int32_t family, int32_t zeros);
/* The same for --family and --zeros. */
zic_spec *cli_chosen_spec(const char *formula);
bool cli_has_trials(const char *formula); /* by --trials or cbind() */

/* report.c */
const char *cli_statistic_name(int32_t statistic); /* its key in the JSON report */
json_t *cli_fit_json(const zic_fit *fit);
int cli_exit_status(const zic_fit *fit);
/* Takes a fit through every group's last stages, prints it and returns the exit status. The keys
 * of `extra`, which is freed, join the JSON report. */
int cli_report_fit(const zic_table *table, const zic_design *design, const zic_spec *spec,
                   zic_fit **fit, json_t *extra);
