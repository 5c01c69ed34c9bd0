/* How an operation, such as "fit" or "predict", is written.
 *
 * An operation is a list of options and a function, in a file of its own and with one line in
 * operations.c. The command, Python and R then all have it. Options are checked when they are set,
 * so reading one cannot fail. A message names an option as "the option `name`", which the command
 * rewrites as its flag. */
#pragma once

#include "report/report.h"

#include <zicount/zicount.h>

typedef enum {
    ZI_OPTION_TEXT, /* or a switch, if it has no placeholder */
    ZI_OPTION_WHOLE,
    ZI_OPTION_NUMBER,
    ZI_OPTION_PROBABILITY,
    ZI_OPTION_WORD,
    ZI_OPTION_TABLE
} zi_option_type;

typedef struct {
    const char *name; /* NULL ends a list */
    const char *placeholder, *help;
    zi_option_type type;
    int64_t least, most; /* of a whole number; a `most` of 0 is INT32_MAX */
    const char *kind;    /* of a word: its constants, as zic_constant_parse takes them */
    unsigned methods;    /* if not 0, a bit for each ZIC_METHOD that the option suits */
    /* An option of the spec needs no code beyond one of these. The first takes words too, and 1 for
     * a switch. */
    zic_status (*set_whole)(zic_spec *spec, int32_t value, zic_error **error);
    zic_status (*set_number)(zic_spec *spec, double value, zic_error **error);
    zic_status (*set_text)(zic_spec *spec, const char *value, zic_error **error);
} zi_option;

#define ZI_LEVEL_OPTION                                                                            \
    {                                                                                              \
        "level", "P", "the level of intervals (default: 0.95)", ZI_OPTION_PROBABILITY              \
    }

typedef struct {
    const zic_fit *fit;
    const zic_design *design;
} zi_model_pair;

typedef struct {
    const char *name;
    const zic_result *table;
} zi_named_table;

/* An operation fills this. What it holds or defers lives as long as the report. */
struct zic_report {
    zi_pool pool;
    int32_t outcome;
    zi_text text, json_text;
    json_t *json; /* NULL once memory has run out */
    int64_t table_count, model_count;
    zi_named_table *tables;
    zi_model_pair *models;
    zic_prediction *prediction;
    const zic_table *data;
    zic_error *failure; /* of a stage after the fit */
    /* Only while the operation runs. */
    const zic_request *request;
    const zic_spec *spec;
    zic_bootstrap *bootstrap;
};

/* Options that belong together, and what they do at each stage. Any stage may be NULL. */
typedef struct {
    const char *title;
    const zi_option *options;
    zic_status (*on_spec)(zic_report *run, zic_spec *spec, zic_error **error);
    zic_status (*on_design)(zic_report *run, zic_design *design, zic_error **error);
    /* May give a fit, as one with other errors, to be reported in place of the model's. */
    zic_status (*revise)(zic_report *run, zi_model_pair model, zic_fit **revised,
                         zic_error **error);
    /* Adds to the report of a fit, after its summary. */
    zic_status (*on_fit)(zic_report *run, zi_model_pair model, zic_error **error);
} zi_option_group;

/* The groups that an operation takes, as bits. */
enum {
    ZI_TAKES_DATA = 1,
    ZI_TAKES_DESIGN = 2,     /* a formula, and what a design takes beyond it */
    ZI_TAKES_FAMILY = 4,     /* family and zero mechanism */
    ZI_TAKES_METHOD = 8,     /* the rest of a spec */
    ZI_TAKES_ANALYSIS = 16,  /* what is done with one fit */
    ZI_TAKES_RUNNING = 32,   /* threads and seed */
    ZI_TAKES_VALIDATION = 64 /* cross-validation, which is part of ZI_TAKES_ANALYSIS too */
};

typedef struct {
    const char *name, *summary;
    unsigned groups;
    const zi_option *options; /* its own; may be NULL */
    zic_status (*run)(zic_report *run, zic_error **error);
} zi_operation;

/* options.c: the values of the request that is running. */
bool zi_has(const zic_report *run, const char *option);
const char *zi_given_text(const zic_report *run, const char *option); /* the last, or NULL */
const char *zi_repeated(const zic_report *run, const char *option, int64_t index); /* or NULL */
int64_t zi_given_whole(const zic_report *run, const char *option, int64_t absent);
int32_t zi_given_word(const zic_report *run, const char *option, int32_t absent);
double zi_given_number(const zic_report *run, const char *option, double absent);
double zi_given_level(const zic_report *run);
/* Reads the file if a path was given. It is an error if the option is absent. */
zic_status zi_given_table(zic_report *run, const char *option, const zic_table **table,
                          zic_error **error);
/* The same for a graph or outlines, which may be in formats of their own. */
zic_status zi_given_areas(zic_report *run, const char *option, const zic_table **table,
                          zic_error **error);
#define ZI_OUTLINE_FORMATS "GeoJSON, a table with WKT, or in the command a shapefile"
#define ZI_AREA_ID_OPTION                                                                          \
    {                                                                                              \
        "area-id", "COLUMN",                                                                       \
            "which column of the outlines names the areas (default: the one that matches)"         \
    }
/* The codes of the column that an option names; untouched if the option is absent. */
zic_status zi_given_codes(zic_report *run, const char *option, int32_t **codes, int64_t *rows,
                          zic_error **error);
/* The index-th model that the caller added; both members are NULL past the last. */
zi_model_pair zi_given_model(const zic_report *run, int64_t index);
zic_status zi_given_fit(const zic_report *run, const zic_fit **fit, zic_error **error);
const zic_responses *zi_given_responses(const zic_report *run);

/* report.c: a failed allocation stays in the report, and is found when the operation returns. */

/* Has the report release a handle, which may be NULL. The statement returns on failure. */
#define ZI_KEEP(run, kind, handle)                                                                 \
    do {                                                                                           \
        zi_pool_defer(&(run)->pool, zi_release_##kind, (void *)(handle));                          \
        ZI_CHECK(ZI_POOL_STATUS(&(run)->pool, error));                                             \
    } while (0)
void zi_release_fit(void *fit);
void zi_release_design(void *design);
void zi_release_spec(void *spec);
void zi_release_table(void *table);
void zi_release_prediction(void *prediction);

/* Records a model that the report is about, keeps it alive, and takes over its outcome. */
void zi_report_add_model(zic_report *run, zi_model_pair model);
/* Takes over a table, which joins neither the text nor the JSON. `name` is a constant. */
void zi_report_keep_table(zic_report *run, const char *name, zic_result *table);
/* Takes over a table, and adds it to the text and, under its name, to the JSON. */
void zi_report_add_table(zic_report *run, const char *name, zic_result *table);
/* Adds a table to the text, after a blank line unless it comes first. */
void zi_report_print_table(zic_report *run, const zic_result *table);

/* Adds the text of a call that follows zic_fit_summary's rule, given its leading arguments. */
#define ZI_REPORT_PRINT(run, function, ...)                                                        \
    do {                                                                                           \
        int64_t needed = 0;                                                                        \
        ZI_CHECK(function(__VA_ARGS__, NULL, 0, &needed, error));                                  \
        char *printed = ZI_NEW_RAW(&(run)->pool, char, needed);                                    \
        ZI_CHECK(ZI_POOL_STATUS(&(run)->pool, error));                                             \
        ZI_CHECK(function(__VA_ARGS__, printed, needed, &needed, error));                          \
        zi_text_add(&(run)->text, "%s%s", (run)->text.length > 0 ? "\n" : "", printed);            \
    } while (0)

/* operations.c: the index-th group that an operation takes; NULL past the last. */
const zi_option_group *zi_operation_group(const zi_operation *operation, int index);
const zi_option_group *zi_active_group(const zic_report *run, int index);

/* model_options.c. The report owns each spec. */
/* A spec with all the options applied. */
zic_status zi_new_spec(zic_report *run, int32_t family, int32_t zeros, zic_spec **spec,
                       zic_error **error);
/* The same for the options `family` and `zeros`. */
zic_status zi_chosen_spec(zic_report *run, zic_spec **spec, zic_error **error);
bool zi_has_trials(const zic_report *run);
void zi_add_family_help(zi_text *help);

/* design_options.c. The report owns each design. */
/* Sets run->data, from the option or else from a given design. */
zic_status zi_read_data(zic_report *run, zic_error **error);
/* The design of a formula on run->data, with all the options applied. */
zic_status zi_build_design(zic_report *run, const char *formula, const zic_design **design,
                           zic_error **error);
/* The design that the caller gave, or else that of the options `data` and `formula`. */
zic_status zi_chosen_design(zic_report *run, const zic_design **design, zic_error **error);

/* validation_options.c: cross-validates the models if the options ask for it. Needs run->spec. */
zic_status zi_report_validation(zic_report *run, const zic_fit *const *fits,
                                const zic_design *const *designs, int64_t count, zic_error **error);

/* fit.c: takes a model through every group's last stages, and reports it. Needs run->spec. */
zic_status zi_report_fit(zic_report *run, zi_model_pair model, zic_error **error);
