/* zicount batch */
#include "cli.h"

/* The request borrows them until the program ends. */
static zic_responses *responses;

static void release(void)
{
    zic_responses_free(responses);
}

static const char *path_of(const char *operand)
{
    return cli_is_standard_input(operand) ? "/dev/stdin" : operand;
}

static void prepare(zic_request *request, const char *const *operands)
{
    int32_t side = cli_word("samples-in", (const char *const[]){"auto", "rows", "columns", NULL},
                            ZIC_SAMPLES_AUTO);
    zic_table *samples = cli_read_table(operands[1]), *counts = cli_read_data_set(operands[0]);
    zic_csv_options *options = cli_data_options();
    CHECK(counts ? zic_responses_from_table(counts, samples, side, &responses, &error)
                 : zic_responses_read(path_of(operands[0]), options, samples, side, &responses,
                                      &error));
    atexit(release);
    zic_csv_options_free(options);
    zic_table_free(counts);
    if (cli_has("names"))
        CHECK(zic_responses_read_names(responses, path_of(cli_text("names")), &error));
    cli_give_table(request, "data", samples);
    CHECK(zic_request_set(request, "formula", operands[2], &error));
    CHECK(zic_request_set_responses(request, responses, &error));
}

const cli_command batch_command = {
    "batch", "COUNTS SAMPLES.csv FORMULA", CLI_INPUT,
    (const cli_option[]){
        {"samples-in", "SIDE",
         "take the samples in order from the rows or columns of COUNTS (default: by name where "
         "they have names, and else from the side that has their number)"},
        {"names", "FILE", "the responses' names, one on each line"},
        {NULL}},
    prepare};
