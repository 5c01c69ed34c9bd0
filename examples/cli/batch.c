/* zicount batch */
#include "counts.h"
#include "csv.h"

#include <math.h>
#include <string.h>

enum {
    TEST_COLUMNS = 4
};

static void add_totals(zic_table *samples, const cli_counts *counts, const char *name)
{
    double *totals = cli_allocate(counts->samples, sizeof *totals);
    for (int64_t k = 0; k < counts->starts[counts->responses]; k++)
        totals[counts->indices[k]] += isnan(counts->values[k]) ? 0 : counts->values[k];
    CHECK(zic_table_add_numeric(samples, name, totals, counts->samples, &error));
    free(totals);
}

static void write_header(const zic_batch *batch)
{
    printf("response,status,nobs,loglik,aic%s", cli_has("test") ? ",chisq,df,p,adjusted_p" : "");
    for (int64_t k = 0; k < 2 * zic_batch_parameter_count(batch); k++) {
        char *name = NULL;
        if (asprintf(&name, "%s%s_%s", k % 2 ? "se_" : "",
                     zic_choice_name(ZIC_CHOICE_PART, zic_batch_parameter_part(batch, k / 2)),
                     zic_batch_parameter_name(batch, k / 2)) < 0)
            cli_fail("out of memory");
        putchar(',');
        cli_write_text(stdout, name);
        free(name);
    }
    puts(",error");
}

static void write_field(double x)
{
    putchar(',');
    cli_write_number(stdout, x);
}

static void write_rows(const zic_batch *batch, char *const *names)
{
    static const int32_t shown[] = {ZIC_STATISTIC_NOBS, ZIC_STATISTIC_LOGLIK, ZIC_STATISTIC_AIC};
    int64_t count = zic_batch_count(batch), size = zic_batch_parameter_count(batch), columns = 0;
    double *numbers =
        cli_allocate(count, sizeof(double[sizeof shown / sizeof *shown + TEST_COLUMNS]));
    for (; columns < (int64_t)(sizeof shown / sizeof *shown); columns++)
        CHECK(
            zic_batch_statistics(batch, shown[columns], numbers + columns * count, count, &error));
    if (cli_has("test")) {
        double *tests = numbers + columns * count;
        CHECK(zic_batch_tests(batch, tests, tests + count, tests + 2 * count, tests + 3 * count,
                              count, &error));
        columns += TEST_COLUMNS;
    }
    double *estimate = cli_allocate(count * size, sizeof *estimate);
    double *se = cli_allocate(count * size, sizeof *se);
    CHECK(zic_batch_values(batch, ZIC_VALUES_ESTIMATE, estimate, count * size, &error));
    CHECK(zic_batch_values(batch, ZIC_VALUES_SE, se, count * size, &error));
    for (int64_t j = 0; j < count; j++) {
        const zic_error *failure = zic_batch_error(batch, j);
        if (names && names[j])
            cli_write_text(stdout, names[j]);
        else
            printf("%lld", (long long)j + 1);
        printf(",%s", failure ? "failed"
                              : zic_choice_name(ZIC_CHOICE_OUTCOME, zic_batch_outcome(batch, j)));
        for (int64_t k = 0; k < columns; k++)
            write_field(numbers[k * count + j]);
        for (int64_t k = j * size; k < (j + 1) * size; k++) {
            write_field(estimate[k]);
            write_field(se[k]);
        }
        putchar(',');
        cli_write_text(stdout, failure ? zic_error_message(failure) : "");
        putchar('\n');
    }
    free(numbers);
    free(estimate);
    free(se);
}

static int32_t tested_part(void)
{
    if (!cli_has("test") && (cli_has("part") || cli_has("wald")))
        cli_fail("--part and --wald need a term from --test");
    return cli_has("part") && strcmp(cli_text("part"), "all") == 0
               ? ZIC_PART_ANY
               : cli_choice("part", ZIC_CHOICE_PART, ZIC_PART_COUNT);
}

static int run(const char *const *operands)
{
    if (operands[2][strspn(operands[2], " ")] != '~')
        cli_fail("the responses come from %s, so the formula must begin with ~", operands[0]);
    int32_t part = tested_part();
    zic_spec *spec = cli_chosen_spec(operands[2]);
    zic_table *samples = cli_read_table(operands[1]);
    cli_counts counts = cli_read_counts(operands[0], samples);
    if (cli_has("total"))
        add_totals(samples, &counts, cli_text("total"));
    zic_design *design = cli_build_design(samples, operands[2]);
    zic_responses *responses = NULL;
    zic_batch *batch = NULL;
    CHECK(zic_responses_from_sparse(counts.samples, counts.responses, ZIC_SPARSE_BY_RESPONSE,
                                    counts.starts, counts.indices, counts.values,
                                    counts.starts[counts.responses], &responses, &error));
    CHECK(zic_batch_new(spec, design, responses, cli_text("test"), part,
                        cli_has("wald") ? ZIC_TERMS_WALD : ZIC_TERMS_AUTO, &batch, &error));
    cli_clear_progress();
    write_header(batch);
    write_rows(batch, counts.names);
    int64_t doubtful = 0;
    for (int64_t j = 0; j < counts.responses; j++)
        doubtful +=
            zic_batch_error(batch, j) || zic_batch_outcome(batch, j) == ZIC_OUTCOME_NOT_CONVERGED;
    if (doubtful > 0)
        fprintf(stderr, "zicount: %lld of %lld responses failed or did not converge\n",
                (long long)doubtful, (long long)counts.responses);
    zic_batch_free(batch);
    zic_responses_free(responses);
    zic_design_free(design);
    cli_free_counts(&counts);
    zic_table_free(samples);
    zic_spec_free(spec);
    return doubtful > 0 ? EXIT_NOT_CONVERGED : EXIT_SUCCESS;
}

const cli_command batch_command = {
    "batch",
    "COUNTS SAMPLES.csv FORMULA",
    "Fit a formula such as '~ group' to each response of a CSV or .mtx matrix",
    CLI_INPUT | CLI_DESIGN | CLI_MODEL | CLI_METHOD,
    (const cli_option[]){
        {"test", "TERM", "test this term in each response, by likelihood ratio"},
        {"part", "NAME", "where to test it: count (default), zero, dispersion, or all jointly"},
        {"wald", NULL, "use Wald tests, which need no second fit"},
        {"total", "NAME", "add a column of each sample's total count, as for offset(log(NAME))"},
        {"samples-in", "SIDE",
         "take the samples in order from the rows or columns of COUNTS (default: by name where "
         "they have names, and else from the side that has their number)"},
        {"names", "FILE", "the responses' names, one on each line"},
        {NULL}},
    run};
