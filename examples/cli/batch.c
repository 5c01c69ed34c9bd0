/* zicount batch */
#include "counts.h"

#include <math.h>
#include <string.h>

static void add_totals(zic_table *samples, const cli_counts *read, const char *name)
{
    double *totals = cli_allocate(read->samples, sizeof *totals);
    for (int64_t k = 0; k < read->starts[read->responses]; k++)
        totals[read->indices[k]] += isnan(read->values[k]) ? 0 : read->values[k];
    CHECK(zic_table_add_numeric(samples, name, totals, read->samples, &error));
    free(totals);
}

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
    if (cli_has("total"))
        add_totals(samples, &counts, cli_text("total"));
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
        {"total", "NAME", "add a column of each sample's total count, as for offset(log(NAME))"},
        {"samples-in", "SIDE",
         "take the samples in order from the rows or columns of COUNTS (default: by name where "
         "they have names, and else from the side that has their number)"},
        {"names", "FILE", "the responses' names, one on each line"},
        {NULL}},
    prepare};
