/* The options that test hypotheses about a fit. */
#include "cli.h"

static json_t *test_json(const zic_tests *tests, int64_t index)
{
    static const char *const keys[] = {
        [ZIC_TEST_STATISTIC] = "statistic", [ZIC_TEST_DF] = "df", [ZIC_TEST_P] = "p",
        [ZIC_TEST_ESTIMATE] = "estimate",   [ZIC_TEST_SE] = "se", [ZIC_TEST_AIC] = "aic"};
    json_t *test = json_pack("{s:s, s:s?, s:s}", "name", zic_tests_name(tests, index), "part",
                             zic_choice_name(ZIC_CHOICE_PART, zic_tests_part(tests, index)),
                             "reference", zic_reference_name(zic_tests_reference(tests, index)));
    for (int32_t k = 0; k <= ZIC_TEST_AIC; k++)
        json_object_set_new(test, keys[k], cli_json_number(zic_tests_value(tests, index, k)));
    return test;
}

/* Adds the tests to the list under `key`, or prints them, and frees them. */
static void report(const cli_result *result, const char *key, zic_tests *tests)
{
    if (result->json) {
        if (json_object_get(result->json, key) == NULL)
            json_object_set_new(result->json, key, json_array());
        for (int64_t k = 0; k < zic_tests_count(tests); k++)
            json_array_append_new(json_object_get(result->json, key), test_json(tests, k));
    } else {
        cli_clear_progress();
        putchar('\n');
        PRINT_TEXT(zic_tests_summary, tests);
    }
    zic_tests_free(tests);
}

static void test(const cli_result *result)
{
    const zic_fit *fit = result->fit;
    if (zic_fit_outcome(fit) == ZIC_OUTCOME_NOT_CONVERGED)
        return;
    zic_tests *tests = NULL;
    if (cli_has("test-distribution")) {
        CHECK(zic_fit_test_distribution(fit, result->design, result->spec, 0, &tests, &error));
        report(result, "distribution_tests", tests);
    }
    if (cli_has("test-terms") || cli_has("wald-terms")) {
        CHECK(zic_fit_test_terms(fit, result->design, result->spec,
                                 cli_has("wald-terms") ? ZIC_TERMS_WALD : ZIC_TERMS_AUTO, &tests,
                                 &error));
        report(result, "term_tests", tests);
    }
    for (int k = 0; cli_repeated("hypothesis", k); k++) {
        CHECK(zic_fit_test_hypothesis(fit, cli_repeated("hypothesis", k), &tests, &error));
        report(result, "hypothesis_tests", tests);
    }
}

const cli_group tests_group = {
    "Tests",
    (const cli_option[]){
        {"test-distribution", NULL, "test for overdispersion and for zero inflation"},
        {"test-terms", NULL,
         "test each term given the others, by likelihood ratio or, with robust errors, by Wald"},
        {"wald-terms", NULL, "test each term by Wald, which needs no refit"},
        {"hypothesis", "EQUATIONS",
         "a Wald test of linear equations, such as 'a = b, zero_a = 0'; may be repeated"},
        {NULL}},
    .on_result = test};
