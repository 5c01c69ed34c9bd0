/* The operation batch. */
#include "analysis/batch/responses.h"
#include "data/table.h"
#include "request/operation.h"

static void add_names(const zic_responses *responses, zic_result *table)
{
    const char **names = zi_result_strings(table, "response");
    for (int64_t j = 0; names && j < responses->count; j++)
        names[j] = responses->names && responses->names[j]
                       ? zi_pool_string(&table->pool, responses->names[j])
                       : zi_pool_format(&table->pool, "%lld", (long long)j + 1);
}

static zic_status add_statistics(const zic_report *run, const zic_batch *batch, zic_result *table,
                                 zic_error **error)
{
    static const int32_t shown[] = {ZIC_STATISTIC_NOBS, ZIC_STATISTIC_LOGLIK, ZIC_STATISTIC_AIC};
    static const char *const names[] = {"chisq", "df", "p", "adjusted_p"};
    for (int k = 0; k < ZI_LENGTH(shown); k++) {
        double *values = zi_result_numbers(table, zic_constant_name("statistic", shown[k]));
        ZI_CHECK(ZI_POOL_STATUS(&table->pool, error));
        ZI_CHECK(zic_batch_statistics(batch, shown[k], values, table->rows, error));
    }
    if (!zi_has(run, "test"))
        return ZIC_OK;
    double *tests[ZI_LENGTH(names)];
    for (int k = 0; k < ZI_LENGTH(names); k++)
        tests[k] = zi_result_numbers(table, names[k]);
    double *residual_df = zi_result_numbers(table, "residual_df");
    if (zic_batch_note(batch))
        zi_result_add_note(table, "%s", zic_batch_note(batch));
    ZI_CHECK(ZI_POOL_STATUS(&table->pool, error));
    ZI_CHECK(zic_batch_residual_df(batch, residual_df, table->rows, error));
    return zic_batch_tests(batch, tests[0], tests[1], tests[2], tests[3], table->rows, error);
}

static zic_status add_estimates(zic_report *run, const zic_batch *batch, zic_result *table,
                                zic_error **error)
{
    int64_t size = zic_batch_parameter_count(batch), length = table->rows * size;
    double *values[2];
    for (int32_t kind = ZIC_VALUES_ESTIMATE; kind <= ZIC_VALUES_SE; kind++) {
        values[kind] = ZI_NEW_RAW(&run->pool, double, length);
        ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
        ZI_CHECK(zic_batch_values(batch, kind, values[kind], length, error));
    }
    for (int64_t k = 0; k < 2 * size; k++) {
        const char *name =
            zi_pool_format(&table->pool, "%s%s_%s", k % 2 ? "se_" : "",
                           zic_choice_name(ZIC_CHOICE_PART, zic_batch_parameter_part(batch, k / 2)),
                           zic_batch_parameter_name(batch, k / 2));
        zi_result_column *column = zi_result_add_column(table, name, ZIC_CELL_NUMBER);
        for (int64_t j = 0; column && j < table->rows; j++)
            column->numbers[j] = values[k % 2][j * size + k / 2];
    }
    return ZIC_OK;
}

static zic_status tabulate(zic_report *run, const zic_batch *batch, zic_error **error)
{
    int64_t count = zic_batch_count(batch), doubtful = 0;
    zic_result *table = zi_result_new("Responses", count);
    zi_report_keep_table(run, "responses", table);
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    add_names(zi_given_responses(run), table);
    const char **outcomes = zi_result_strings(table, "status");
    ZI_CHECK(add_statistics(run, batch, table, error));
    ZI_CHECK(add_estimates(run, batch, table, error));
    const char **messages = zi_result_strings(table, "error");
    for (int64_t j = 0; messages && j < count; j++) {
        const zic_error *failure = zic_batch_error(batch, j);
        int32_t outcome = zic_batch_outcome(batch, j);
        outcomes[j] = failure ? "failed" : zic_choice_name(ZIC_CHOICE_OUTCOME, outcome);
        messages[j] = failure ? zi_pool_string(&table->pool, zic_error_message(failure)) : "";
        doubtful += failure || outcome == ZIC_OUTCOME_NOT_CONVERGED;
    }
    if (doubtful > 0) {
        run->outcome = ZIC_OUTCOME_NOT_CONVERGED;
        zi_result_add_note(table, "%lld of %lld responses failed or did not converge",
                           (long long)doubtful, (long long)count);
    }
    return ZI_POOL_STATUS(&table->pool, error);
}

static zic_status find_tested_part(const zic_report *run, int32_t *part, zic_error **error)
{
    const char *name = zi_given_text(run, "part");
    ZI_REQUIRE(zi_has(run, "test") || !(name || zi_has(run, "wald") || zi_has(run, "ratio")),
               "the option `part`, the option `ratio` and the option `wald` need a term from the "
               "option `test`");
    ZI_REQUIRE(!zi_has(run, "wald") || !zi_has(run, "ratio"),
               "give the option `ratio` or the option `wald`, not both");
    *part = name && strcmp(name, "all") == 0 ? ZIC_PART_ANY : ZIC_PART_COUNT;
    return name && *part != ZIC_PART_ANY ? zic_choice_parse(ZIC_CHOICE_PART, name, part, error)
                                         : ZIC_OK;
}

/* Replaces the samples by a table with one more column, if the option names one. */
static zic_status add_library_sizes(zic_report *run, const char *option, int32_t method,
                                    zic_error **error)
{
    if (!zi_has(run, option))
        return ZIC_OK;
    ZI_CHECK(zi_read_data(run, error));
    const zic_table *given = run->data;
    const zic_responses *responses = zi_given_responses(run);
    ZI_REQUIRE(given && given->rows == responses->rows,
               "the option `%s` needs a table with a row for each of the %lld samples", option,
               (long long)responses->rows);
    zic_table *wider = NULL;
    ZI_CHECK(zic_table_new(given->rows, &wider, error));
    zi_table_share(wider, &run->pool);
    zic_table_free(wider);
    double *sizes = ZI_NEW_RAW(&run->pool, double, given->rows);
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    zi_table_share(given, &wider->pool);
    ZI_CHECK(ZI_POOL_STATUS(&wider->pool, error));
    wider->date_order = given->date_order;
    for (int64_t j = 0; j < given->column_count; j++)
        ZI_CHECK(zi_table_append_scanned(wider, given->columns[j], error));
    run->data = wider;
    ZI_CHECK(zic_responses_library_sizes(responses, method, sizes, given->rows, error));
    return zic_table_add_numeric(wider, zi_given_text(run, option), sizes, given->rows, error);
}

static zic_status fit_responses(zic_report *run, zic_error **error)
{
    const char *formula = zi_given_text(run, "formula");
    ZI_REQUIRE(formula == NULL || formula[strspn(formula, " ")] == '~',
               "the responses come from the matrix of counts, so the formula must begin with ~");
    ZI_REQUIRE(zi_given_responses(run), "batch needs a matrix of counts");
    int32_t part = 0;
    zic_spec *spec = NULL;
    const zic_design *design = NULL;
    zic_batch *batch = NULL;
    ZI_CHECK(find_tested_part(run, &part, error));
    ZI_CHECK(add_library_sizes(run, "total", ZIC_LIBRARY_TOTAL, error));
    ZI_CHECK(add_library_sizes(run, "library-size", ZIC_LIBRARY_TMM, error));
    int32_t method = zi_has(run, "wald")    ? ZIC_TERMS_WALD
                     : zi_has(run, "ratio") ? ZIC_TERMS_LIKELIHOOD_RATIO
                                            : ZIC_TERMS_AUTO;
    ZI_CHECK(zi_chosen_spec(run, &spec, error));
    ZI_CHECK(zi_chosen_design(run, &design, error));
    ZI_CHECK(zic_batch_new(spec, design, zi_given_responses(run), zi_given_text(run, "test"), part,
                           method, &batch, error));
    zic_status status = tabulate(run, batch, error);
    zic_batch_free(batch);
    return status;
}

const zi_operation zi_batch_operation = {
    "batch", "Fit a formula such as '~ group' to each response of a CSV or .mtx matrix",
    ZI_TAKES_DESIGN | ZI_TAKES_FAMILY | ZI_TAKES_METHOD,
    (const zi_option[]){
        {"test", "TERM",
         "test this term in each response: by likelihood ratio or, with few samples or donors, by "
         "a moderated F-test"},
        {"part", "NAME", "where to test it: count (default), zero, dispersion, or all jointly"},
        {"ratio", NULL, "refer likelihood ratios to chi-square, however few the samples"},
        {"wald", NULL, "use Wald tests, which need no second fit"},
        {"total", "NAME", "add a column of each sample's total count, as for offset(log(NAME))"},
        {"library-size", "NAME", "the same, but normalised by the trimmed mean of ratios (TMM)"},
        {NULL}},
    fit_responses};
