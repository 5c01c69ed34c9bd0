/* What the operations that apply a fitted model to rows share. */
#pragma once

#include "request/operation.h"

#define ZI_GROUPS_HELP                                                                             \
    "the effects of groups: known (as fitted), new (one new group), population (the average over " \
    "groups) or typical (0)"

/* The options that say how latent terms are treated. */
#define ZI_GROUPS_OPTIONS(help)                                                                    \
    {"groups", "WHICH", help, ZI_OPTION_WORD, .kind = "groups"},                                   \
        {"keep-term", "TERM",                                                                      \
         "hold a latent term, such as (1 | site), as fitted; may be repeated"},                    \
        {"average-term", "TERM", "average over a latent term, or draw it anew; may be repeated"},  \
    {                                                                                              \
        "zero-term", "TERM", "set a latent term, such as s(x) or ar1(t), to 0; may be repeated"    \
    }

#define ZI_QUANTITY_OPTION(what)                                                                   \
    {                                                                                              \
        "quantity", "NAME", what ", as predict names it (default: mean)"                           \
    }

/* Sets run->prediction for a model, with the option `level` and ZI_GROUPS_OPTIONS. Needs run->spec.
 */
zic_status zi_start_prediction(zic_report *run, zi_model_pair model, zic_error **error);

/* Applies the given fit to the option `data`, or to the given design. The pair becomes
 * run->models[0], and run->prediction is set. */
zic_status zi_apply_model(zic_report *run, zic_error **error);

/* Says how the latent terms are treated in a ZIC_USE: in the notes of `table` unless that is NULL,
 * and under `key` in the JSON unless that is. */
zic_status zi_report_terms(zic_report *run, int32_t use, zic_result *table, const char *key,
                           zic_error **error);

/* The options of a table of rows. */
#define ZI_KEEP_OPTIONS                                                                            \
    {"keep", "COLUMN", "copy a column of the data to the output; may be repeated"},                \
    {                                                                                              \
        "keep-all", NULL, "copy every column of the data to the output"                            \
    }

/* A table with a row for each row of run->models[0].design, which the report owns. */
typedef struct {
    zic_result *table;
    int64_t kept; /* the first columns, which are the data's */
} zi_row_table;

zic_status zi_start_rows(zic_report *run, const char *name, zi_row_table *rows, zic_error **error);

/* Adds a column of a ZIC_CELL type, for the caller to fill. */
zic_status zi_add_row_column(zi_row_table rows, const char *name, int32_t type,
                             zi_result_column **column, zic_error **error);

/* The same for numbers, named `name` then `suffix`. */
zic_status zi_add_row_values(zi_row_table rows, const char *name, const char *suffix,
                             double **values, zic_error **error);

/* quantities.c: a ZIC_QUANTITY as the user named it, such as quantile=0.9. */
typedef struct {
    int32_t quantity;
    double at;
    const char *name; /* for a column, such as quantile_0.9 */
} zi_named_quantity;

#define ZI_QUANTITY_NAMES                                                                          \
    "mean, count_mean, variance, p_zero, p_structural, p_structural_given_zero, probability=K, "   \
    "cumulative=K, quantile=P, count_predictor, zero_predictor and dispersion_predictor"

/* The quantities of an option that may be repeated and hold lists. */
zic_status zi_given_quantities(zic_report *run, const char *option, zi_named_quantity **list,
                               int64_t *count, zic_error **error);

/* The one quantity of the option `quantity`, which by default is the mean. */
zic_status zi_given_quantity(zic_report *run, zi_named_quantity *quantity, zic_error **error);

/* margins.c and check.c: both add to the report, from run->prediction. */
zic_status zi_report_margins(zic_report *run, zic_error **error);
zic_status zi_report_checks(zic_report *run, zic_error **error);
