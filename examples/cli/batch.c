/* zicount batch */
#include "counts.h"

/* The request borrows both until the program ends. */
static cli_counts counts;
static zic_responses *responses;

static void release(void)
{
    zic_responses_free(responses);
    cli_free_counts(&counts);
}

static void prepare(zic_request *request, const char *const *operands)
{
    zic_table *samples = cli_read_table(operands[1]), *names = NULL;
    counts = cli_read_counts(operands[0], samples);
    atexit(release);
    cli_give_table(request, "data", samples);
    CHECK(zic_request_set(request, "formula", operands[2], &error));
    CHECK(zic_responses_from_sparse(counts.samples, counts.responses, ZIC_SPARSE_BY_RESPONSE,
                                    counts.starts, counts.indices, counts.values,
                                    counts.starts[counts.responses], &responses, &error));
    CHECK(zic_request_set_responses(request, responses, &error));
    if (counts.names == NULL)
        return;
    CHECK(zic_table_new(counts.responses, &names, &error));
    CHECK(zic_table_add_text(names, "name", (const char *const *)counts.names, counts.responses,
                             &error));
    cli_give_table(request, "response-names", names);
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
