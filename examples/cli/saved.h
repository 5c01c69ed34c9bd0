/* What the commands that use a saved model share. */
#pragma once

#include "cli.h"

/* A saved model, applied to the rows of a file. */
typedef struct {
    zic_fit *fit;
    zic_table *table;
    zic_design *design;
    zic_prediction *prediction;
} cli_applied;

/* Reads a model from a path or "-". */
zic_fit *cli_load_fit(const char *path);

#define CLI_GROUPS_HELP                                                                            \
    "latent effects: known (as fitted), new (one new group), population (the average over "        \
    "groups) or typical (0)"

/* Takes the operands MODEL.json and DATA.csv. */
cli_applied cli_apply_model(const char *const *operands);

/* Frees everything, and returns the exit status that the model's outcome calls for. */
int cli_finish_applied(cli_applied *applied);

/* A ZIC_QUANTITY as the user named it, such as quantile=0.9. */
typedef struct {
    int32_t quantity;
    double at;
    char name[64]; /* for a column, such as quantile_0.9 */
} cli_quantity;

#define CLI_QUANTITY_NAMES                                                                         \
    "mean, count_mean, variance, p_zero, p_structural, p_structural_given_zero, probability=K, "   \
    "cumulative=K, quantile=P, count_predictor, zero_predictor and dispersion_predictor"

/* The quantities of an option that may be repeated and hold lists. The caller frees them. */
cli_quantity *cli_quantities(const char *option, int64_t *count);

/* Numbers for each row of a table, which are written as CSV. It starts as {table}. */
typedef struct {
    const zic_table *table;
    int64_t count;
    char **names;
    double **values;
} cli_columns;

/* Adds a column named `name` then `suffix`, and returns it for the caller to fill. */
double *cli_add_column(cli_columns *columns, const char *name, const char *suffix);

/* Prints the columns, after the table's own that --keep names, and frees them. */
void cli_print_columns(cli_columns *columns);

/* The options of cli_print_columns. */
#define CLI_KEEP_OPTIONS                                                                           \
    {"keep", "COLUMN", "copy a column of the data to the output; may be repeated"},                \
    {                                                                                              \
        "keep-all", NULL, "copy every column of the data to the output"                            \
    }

/* Prints the goodness of fit and a predictive check, or adds them to `json` if it is not NULL. */
void cli_report_checks(const zic_design *design, const zic_prediction *prediction, json_t *json);

/* The same for average marginal effects. `variable` is NULL for all. */
void cli_report_margins(const zic_prediction *prediction, const char *variable,
                        const cli_quantity *asked, json_t *json);

#define CLI_PLOT_HELP "plot a rootogram, quantile residuals and coefficients; also .png or .pdf"

/* Draws a fit's figure. Without a prediction there are only the coefficients. */
void cli_plot_fit(const zic_fit *fit, const zic_prediction *prediction, const char *path);
