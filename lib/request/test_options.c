/* The options that test hypotheses about a fit. */
#include "analysis/tests/tests.h"
#include "request/operation.h"

#include <math.h>

static void append_tests(const zic_tests *tests, zic_result *table)
{
    for (int64_t k = 0; k < zic_tests_count(tests); k++) {
        zi_result_add_row(table);
        zi_result_set_text(table, "part",
                           zic_choice_name(ZIC_CHOICE_PART, zic_tests_part(tests, k)));
        zi_result_set_text(table, "name", zic_tests_name(tests, k));
        for (int32_t value = 0; value < ZI_TEST_VALUES; value++)
            zi_result_set_number(table, zic_constant_name("test", value),
                                 zic_tests_value(tests, k, value));
        zi_result_set_text(table, "reference", zic_reference_name(zic_tests_reference(tests, k)));
    }
}

static void release_tests(void *tests)
{
    zic_tests_free(tests);
}

/* Prints sets of tests, and reports them as one table. */
static zic_status report(zic_report *run, const char *key, zic_tests *const *sets, int64_t count,
                         zic_error **error)
{
    for (int64_t k = 0; k < count; k++)
        ZI_REPORT_PRINT(run, zic_tests_summary, sets[k]);
    zic_result *table = zi_result_new(sets[0]->title, 0);
    for (int64_t k = 0; k < count; k++)
        append_tests(sets[k], table);
    zi_result_present(table, "reference", NULL, ZI_STYLE_HIDDEN);
    zi_result_present(table, "statistic", NULL, 2);
    zi_result_present(table, "df", NULL, 0);
    zi_result_present(table, "aic", "AIC", 2);
    zi_result_add_note(table, "%s.", sets[0]->title);
    zi_json_set(&run->json, key, zi_result_json(table));
    zi_report_keep_table(run, key, table);
    return ZIC_OK;
}

static zic_status keep_tests(zic_report *run, zic_tests *tests, zic_error **error)
{
    zi_pool_defer(&run->pool, release_tests, tests);
    return ZI_POOL_STATUS(&run->pool, error);
}

static zic_status test_hypotheses(zic_report *run, const zic_fit *fit, zic_error **error)
{
    int64_t count = 0;
    while (zi_repeated(run, "hypothesis", count))
        count++;
    zic_tests **sets = ZI_NEW(&run->pool, zic_tests *, count);
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    for (int64_t k = 0; k < count; k++) {
        ZI_CHECK(zic_fit_test_hypothesis(fit, zi_repeated(run, "hypothesis", k), &sets[k], error));
        ZI_CHECK(keep_tests(run, sets[k], error));
    }
    return count > 0 ? report(run, "hypothesis_tests", sets, count, error) : ZIC_OK;
}

static zic_status test(zic_report *run, zi_model_pair model, zic_error **error)
{
    if (model.fit->outcome == ZIC_OUTCOME_NOT_CONVERGED)
        return ZIC_OK;
    zic_tests *tests = NULL;
    if (zi_has(run, "test-distribution")) {
        ZI_CHECK(zic_fit_test_distribution(model.fit, model.design, run->spec, 0, &tests, error));
        ZI_CHECK(keep_tests(run, tests, error));
        ZI_CHECK(report(run, "distribution_tests", &tests, 1, error));
    }
    if (zi_has(run, "test-terms") || zi_has(run, "wald-terms") || zi_has(run, "type")) {
        ZI_CHECK(zic_fit_test_all_terms(model.fit, model.design, run->spec,
                                        zi_has(run, "wald-terms") ? ZIC_TERMS_WALD : ZIC_TERMS_AUTO,
                                        zi_given_word(run, "type", ZIC_SUMS_NONE), &tests, error));
        ZI_CHECK(keep_tests(run, tests, error));
        ZI_CHECK(report(run, "term_tests", &tests, 1, error));
    }
    return test_hypotheses(run, model.fit, error);
}

const zi_option_group zi_test_options = {
    "Tests",
    (const zi_option[]){
        {"test-distribution", NULL, "test for overdispersion and for zero inflation"},
        {"test-terms", NULL,
         "test each term given the others, by likelihood ratio or, with robust errors, by Wald"},
        {"wald-terms", NULL, "test each term by Wald, which needs no refit"},
        {"type", "2|3",
         "test the terms inside interactions too: without those interactions (Type II), or by Wald "
         "and averaged over them (Type III)",
         ZI_OPTION_WHOLE, ZIC_SUMS_II, ZIC_SUMS_III},
        {"hypothesis", "EQUATIONS",
         "a Wald test of linear equations, such as 'a = b, zero_a = 0'; may be repeated"},
        {NULL}},
    .on_fit = test};
