/* zicount simulate, from a saved model, and zicount generate, from given parameters. */
#include "saved.h"

#include <string.h>

enum {
    MOST_REPLICATES = 1000000
};

static void print_replicates(const zic_table *table, const zic_prediction *prediction)
{
    int64_t replicates = cli_integer("replicates", 1, 1, MOST_REPLICATES);
    int64_t rows = zic_table_row_count(table);
    /* A call binds the latent terms anew, so it takes as many replicates as a small buffer holds.
     */
    int64_t batch = 1 + (1 << 20) / (rows + 1);
    double *counts = cli_allocate(batch * rows, sizeof *counts);
    cli_columns columns = {table};
    for (int64_t r = 0; r < replicates; r++) {
        int64_t count = replicates - r < batch ? replicates - r : batch;
        if (r % batch == 0)
            CHECK(zic_prediction_simulate(prediction, r, count, counts, count * rows, &error));
        char number[24];
        snprintf(number, sizeof number, "_%lld", (long long)r + 1);
        memcpy(cli_add_column(&columns, "sim", number), counts + r % batch * rows,
               (size_t)rows * sizeof *counts);
    }
    free(counts);
    cli_print_columns(&columns);
}

static int simulate(const char *const *operands)
{
    cli_applied model = cli_apply_model(operands);
    print_replicates(model.table, model.prediction);
    return cli_finish_applied(&model);
}

const cli_command simulate_command = {
    "simulate",
    "MODEL.json DATA.csv",
    "Draw responses from a saved model, as CSV",
    CLI_INPUT | CLI_RUNNING,
    (const cli_option[]){
        {"replicates", "N", "responses for each row, one in each column (default: 1)"},
        {"groups", "WHICH",
         "latent effects: new draws them for each replicate, known keeps the fitted ones "
         "and typical sets them to 0 (default: new, or known for a posterior)"},
        CLI_KEEP_OPTIONS,
        {NULL}},
    simulate};

static double *read_parameters(int64_t *count)
{
    const char *list = cli_text("parameters");
    if (list == NULL)
        cli_fail("generate needs --parameters, such as --parameters 1,0.5,-1");
    double *parameters = cli_allocate((int64_t)strlen(list), sizeof *parameters);
    *count = 0;
    for (const char *text = list;; text++) {
        char *end = NULL;
        parameters[(*count)++] = strtod(text, &end);
        if (end == text || (*end != ',' && *end != '\0'))
            cli_fail("--parameters takes numbers separated by commas, not \"%s\"", list);
        if (*(text = end) == '\0')
            return parameters;
    }
}

static int generate(const char *const *operands)
{
    int64_t count = 0;
    double *parameters = read_parameters(&count);
    zic_spec *spec = cli_chosen_spec(operands[1]);
    CHECK(zic_spec_set_link(spec, cli_choice("link", ZIC_CHOICE_LINK, ZIC_LINK_LOGIT), &error));
    zic_table *table = cli_read_table(operands[0]);
    zic_design *design = cli_build_design(table, operands[1]);
    zic_prediction *prediction = NULL;
    CHECK(zic_prediction_from_parameters(spec, design, parameters, count, &prediction, &error));
    print_replicates(table, prediction);
    zic_prediction_free(prediction);
    zic_design_free(design);
    zic_table_free(table);
    zic_spec_free(spec);
    free(parameters);
    return EXIT_SUCCESS;
}

const cli_command generate_command = {
    "generate",
    "DATA.csv FORMULA",
    "Draw responses from given parameters, as CSV",
    CLI_INPUT | CLI_DESIGN | CLI_MODEL | CLI_RUNNING,
    (const cli_option[]){
        {"parameters", "LIST",
         "separated by commas, in the order of a fit: count, zero and dispersion coefficients, "
         "then "
         "hyperparameters"},
        {"link", "NAME", "link of the zero part (default: logit)"},
        {"replicates", "N", "responses for each row, one in each column (default: 1)"},
        CLI_KEEP_OPTIONS,
        {NULL}},
    generate};
