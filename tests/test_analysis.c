/* Comparisons, tests, selection and robust errors on arrays: against brute force, and unchanged by
 * frequency weights and threads. tests/cli checks them against R. */
#include "base/pool.h"
#include "support/sample.h"

#include <stdlib.h>

enum {
    ROWS = 240,
    MODELS = 6,
    POISSON = 0,
    NB,
    ZIP,
    ZINB,
    ZAP,
    ZANB
};

static zic_fit *fit_of(int model, const zic_design *design)
{
    zic_spec *spec = spec_of(model % 2, model / 2);
    zic_fit *fit = NULL;
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    zic_spec_free(spec);
    return fit;
}

static zic_comparison *compare_six(const zic_design *design, int32_t link, int32_t threads,
                                   int64_t replicates)
{
    zic_fit *fits[MODELS];
    const zic_design *designs[MODELS];
    zic_spec *spec = NULL;
    for (int m = 0; m < MODELS; m++) {
        zic_spec_free(spec);
        spec = spec_of(m % 2, m / 2);
        designs[m] = design;
        assert_ok(zic_spec_set_link(spec, link, &error));
        assert_ok(zic_spec_set_threads(spec, threads, &error));
        assert_ok(zic_fit_new(spec, design, &fits[m], &error));
    }
    zic_comparison *comparison = NULL;
    assert_ok(zic_comparison_new((const zic_fit *const *)fits, designs, MODELS, spec, replicates,
                                 &comparison, &error));
    for (int m = 0; m < MODELS; m++)
        zic_fit_free(fits[m]);
    zic_spec_free(spec);
    return comparison;
}

static void assert_same(double actual, double expected, double tolerance)
{
    if (!isnan(actual) || !isnan(expected))
        assert_near(actual, expected, tolerance);
}

static void assert_same_pairs(zic_comparison *first, zic_comparison *second, double tolerance)
{
    for (int a = 0; a < MODELS; a++)
        for (int b = 0; b < MODELS; b++)
            for (int32_t value = 0; value <= ZIC_PAIR_VUONG_BIC_P; value++)
                assert_same(zic_comparison_value(first, a, b, value),
                            zic_comparison_value(second, a, b, value), tolerance);
    zic_comparison_free(first);
    zic_comparison_free(second);
}

static void each_pair_gets_a_valid_reference(void **state)
{
    sample data = sample_new(ROWS, 1.5, 0.2, 1);
    zic_design *design = sample_design(&data, 3, 4, 1);
    zic_comparison *comparison = compare_six(design, ZIC_LINK_LOGIT, 1, 19);
    assert_int_equal(zic_comparison_count(comparison), MODELS);
    assert_int_equal(zic_comparison_note_count(comparison), 0);
    assert_int_equal(zic_comparison_reference(comparison, POISSON, NB), ZIC_REFERENCE_MIXTURE);
    assert_int_equal(zic_comparison_reference(comparison, ZAP, ZANB), ZIC_REFERENCE_MIXTURE);
    assert_int_equal(zic_comparison_reference(comparison, NB, ZINB), ZIC_REFERENCE_BOOTSTRAP);
    assert_int_equal(zic_comparison_reference(comparison, NB, ZANB), ZIC_REFERENCE_NORMAL);
    assert_int_equal(zic_comparison_nesting(comparison, ZINB, NB), ZIC_NESTING_SECOND_IN_FIRST);
    assert_true(isnan(zic_comparison_value(comparison, NB, ZINB, ZIC_PAIR_VUONG_P)));
    assert_true(isnan(zic_comparison_value(comparison, NB, NB, ZIC_PAIR_P)));
    assert_same_pairs(comparison, compare_six(design, ZIC_LINK_LOGIT, 3, 19), 0);
    zic_design_free(design);
    sample_free(&data);
}

static void a_hurdle_nests_its_parent_where_it_can_match_the_zeros(void **state)
{
    sample data = sample_new(ROWS, 1.5, 0.3, 2);
    zic_design *design = sample_design(&data, 2, 2, 1);
    zic_comparison *comparison = compare_six(design, ZIC_LINK_LOGLOG, 1, 0);
    assert_int_equal(zic_comparison_reference(comparison, POISSON, ZAP), ZIC_REFERENCE_CHI_SQUARE);
    assert_int_equal(zic_comparison_nesting(comparison, NB, ZANB), ZIC_NESTING_NONE);
    zic_comparison_free(comparison);

    /* Two arms and nothing else. */
    for (int i = 0; i < ROWS; i++)
        data.x[ROWS + i] = data.x[ROWS + i] > 0;
    comparison = compare_six(design, ZIC_LINK_LOGIT, 1, 0);
    assert_int_equal(zic_comparison_reference(comparison, NB, ZANB), ZIC_REFERENCE_CHI_SQUARE);
    assert_int_equal(zic_comparison_reference(comparison, ZIP, ZANB), ZIC_REFERENCE_MIXTURE);
    assert_int_equal(zic_comparison_nesting(comparison, ZIP, ZAP), ZIC_NESTING_EQUIVALENT);
    zic_comparison_free(comparison);
    zic_design_free(design);
    sample_free(&data);
}

static void assert_same_tests(zic_tests *first, zic_tests *second)
{
    assert_true(zic_tests_count(first) > 0);
    assert_int_equal(zic_tests_count(first), zic_tests_count(second));
    for (int64_t k = 0; k < zic_tests_count(first); k++)
        for (int32_t value = 0; value <= ZIC_TEST_AIC; value++)
            assert_same(zic_tests_value(first, k, value), zic_tests_value(second, k, value), 1e-5);
    zic_tests_free(first);
    zic_tests_free(second);
}

static void assert_same_analyses(int model, zic_design *const designs[2])
{
    zic_tests *distribution[2], *terms[2];
    double numbers[2][3][MOST_PARAMETERS] = {0};
    for (int k = 0; k < 2; k++) {
        zic_fit *fit = fit_of(model, designs[k]), *robust = NULL;
        int64_t size = zic_fit_parameter_count(fit);
        assert_ok(zic_fit_test_distribution(fit, designs[k], NULL, 0, &distribution[k], &error));
        assert_ok(zic_fit_test_terms(fit, designs[k], NULL, ZIC_TERMS_AUTO, &terms[k], &error));
        assert_ok(zic_fit_with_sandwich(fit, designs[k], NULL, NULL, 0, &robust, &error));
        assert_ok(zic_fit_values(robust, ZIC_VALUES_SE, numbers[k][0], size, &error));
        assert_ok(zic_fit_profile_intervals(fit, designs[k], NULL, 0.9, NULL, numbers[k][1],
                                            numbers[k][2], size, &error));
        zic_fit_free(fit);
        zic_fit_free(robust);
    }
    assert_same_tests(distribution[0], distribution[1]);
    assert_same_tests(terms[0], terms[1]);
    for (int row = 0; row < 3; row++)
        for (int j = 0; j < MOST_PARAMETERS; j++)
            assert_near(numbers[0][row][j], numbers[1][row][j], 1e-4);
}

static void a_frequency_table_gives_what_its_rows_do(void **state)
{
    sample table = sample_new(ROWS, 2, 0.3, 3), rows = sample_new(ROWS * 3 / 2, 2, 0.3, 3);
    double weights[ROWS];
    for (int i = 0, next = 0; i < ROWS; i++) {
        weights[i] = i % 4;
        for (int copy = 0; copy < i % 4; copy++, next++) {
            rows.y[next] = table.y[i];
            for (int j = 0; j < SAMPLE_COLUMNS; j++)
                rows.x[j * rows.rows + next] = table.x[j * table.rows + i];
        }
    }
    zic_design *designs[] = {sample_design(&table, 3, 2, 1), sample_design(&rows, 3, 2, 1)};
    assert_ok(zic_design_set_weights(designs[0], ZIC_WEIGHTS_FREQUENCY, weights, 1, &error));
    assert_same_pairs(compare_six(designs[0], ZIC_LINK_LOGIT, 1, 19),
                      compare_six(designs[1], ZIC_LINK_LOGIT, 1, 19), 1e-5);
    for (int model = 0; model < MODELS; model++)
        assert_same_analyses(model, designs);
    zic_design_free(designs[0]);
    zic_design_free(designs[1]);
    sample_free(&table);
    sample_free(&rows);
}

/* Holding a slope at an end of its interval, as an offset, costs half the chi-square quantile. */
static void a_profile_ends_where_a_refit_says(void **state)
{
    sample data = sample_new(ROWS, 2, 0.3, 5);
    zic_design *design = sample_design(&data, 3, 4, 1);
    zic_fit *fit = fit_of(ZINB, design);
    double ends[2], offset[ROWS];
    assert_ok(zic_fit_profile_intervals(fit, design, NULL, 0.95, (const int64_t[]){6}, ends,
                                        ends + 1, 1, &error));
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < ROWS; i++)
            offset[i] = ends[side] * data.x[3 * ROWS + i];
        zic_design *held = sample_design(&data, 3, 3, 1);
        assert_ok(zic_design_set_offset(held, ZIC_PART_ZERO, offset, 1, &error));
        double loglik = estimate(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, held).loglik;
        assert_near(2 * (zic_fit_statistic(fit, ZIC_STATISTIC_LOGLIK) - loglik), 3.841459, 1e-3);
    }
    zic_fit_free(fit);
    zic_design_free(design);
    sample_free(&data);
}

/* In this sample the top is a cliff, and the maximum near the true slope of 0.6 is a little lower.
 */
static void a_profile_spans_two_maxima(void **state)
{
    sample data = sample_new(ROWS, 2, 0.3, 4);
    zic_design *design = sample_design(&data, 3, 4, 1);
    zic_fit *fit = fit_of(ZINB, design);
    double lower, upper;
    assert_ok(zic_fit_profile_intervals(fit, design, NULL, 0.999, (const int64_t[]){6}, &lower,
                                        &upper, 1, &error));
    assert_true(lower < 0.6);
    assert_near(upper, INFINITY, 0);
    zic_fit_free(fit);
    zic_design_free(design);
    sample_free(&data);
}

/* With n zeros the log-likelihood is -n mu. */
static void a_diverging_estimate_has_one_finite_bound(void **state)
{
    double y[20] = {0}, lower, upper;
    zic_design *design = NULL;
    assert_ok(zic_design_new(ZI_LENGTH(y), y, 1, &design, &error));
    zic_fit *fit = fit_of(POISSON, design);
    assert_ok(zic_fit_profile_intervals(fit, design, NULL, 0.95, NULL, &lower, &upper, 1, &error));
    assert_near(lower, -INFINITY, 0);
    assert_near(upper, log(3.841459 / 2 / 20), 1e-3);
    zic_fit_free(fit);
    zic_design_free(design);
}

static void bootstraps_are_seeded_and_near_the_sandwich(void **state)
{
    enum {
        REPLICATES = 400,
        SIZE = 3
    };
    sample data = sample_new(ROWS, 2, 0, 5);
    zic_design *design = sample_design(&data, SIZE, 1, 1);
    zic_fit *fit = fit_of(POISSON, design), *robust = NULL;
    assert_ok(zic_fit_with_sandwich(fit, design, NULL, NULL, 0, &robust, &error));
    zic_spec *spec = spec_of(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE);
    for (int32_t kind = ZIC_RESAMPLE_CASES; kind <= ZIC_RESAMPLE_PARAMETRIC; kind++) {
        double draws[2][REPLICATES * SIZE], se[SIZE], expected[SIZE];
        for (int k = 0; k < 2; k++) {
            zic_bootstrap *bootstrap = NULL;
            zic_fit *resampled = NULL;
            assert_ok(zic_spec_set_threads(spec, 1 + 2 * k, &error));
            assert_ok(zic_bootstrap_new(fit, design, spec, kind, NULL, 0, REPLICATES, &bootstrap,
                                        &error));
            assert_ok(zic_bootstrap_estimates(bootstrap, draws[k], ZI_LENGTH(draws[k]), &error));
            assert_ok(zic_bootstrap_fit(bootstrap, &resampled, &error));
            zic_bootstrap_free(bootstrap);
            assert_ok(zic_fit_values(resampled, ZIC_VALUES_SE, se, SIZE, &error));
            zic_fit_free(resampled);
        }
        assert_memory_equal(draws[0], draws[1], sizeof draws[0]);
        assert_ok(zic_fit_values(kind == ZIC_RESAMPLE_CASES ? robust : fit, ZIC_VALUES_SE, expected,
                                 SIZE, &error));
        for (int j = 0; j < SIZE; j++) {
            double sum = 0, squares = 0;
            for (int r = 0; r < REPLICATES; r++) {
                sum += draws[0][r * SIZE + j];
                squares += pow(draws[0][r * SIZE + j], 2);
            }
            assert_relative(se[j], sqrt((squares - sum * sum / REPLICATES) / (REPLICATES - 1)),
                            1e-8);
            assert_relative(se[j], expected[j], 0.12);
        }
    }
    zic_spec_free(spec);
    zic_fit_free(fit);
    zic_fit_free(robust);
    zic_design_free(design);
    sample_free(&data);
}

static void selection_finds_the_terms_that_made_the_data(void **state)
{
    sample data = sample_new(2000, 2, 0.3, 6);
    zic_design *design = sample_design(&data, 4, 4, 1);
    zic_spec *spec = spec_of(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED);
    for (int32_t direction = ZIC_STEP_BOTH; direction <= ZIC_STEP_FORWARD_BOTH; direction++) {
        zic_stepwise *search = NULL;
        assert_ok(
            zic_stepwise_new(spec, design, direction, ZIC_STATISTIC_BIC, NULL, 0, &search, &error));
        const zic_design *chosen = zic_stepwise_design(search);
        assert_int_equal(zic_design_column_count(chosen, ZIC_PART_COUNT), 3);
        assert_int_equal(zic_design_column_count(chosen, ZIC_PART_ZERO), 2);
        assert_string_equal(zic_design_column_name(chosen, ZIC_PART_ZERO, 1),
                            zic_design_column_name(design, ZIC_PART_ZERO, 3));
        zic_stepwise_free(search);
    }
    zic_spec_free(spec);
    zic_design_free(design);
    sample_free(&data);
}

static int32_t cancel(void *payload, const char *stage, double fraction)
{
    return 1;
}

static void bad_requests_name_their_cause(void **state)
{
    sample data = sample_new(ROWS, 2, 0.3, 7), other = sample_new(ROWS, 2, 0.3, 8);
    zic_design *design = sample_design(&data, 3, 1, 1), *wrong = sample_design(&other, 3, 1, 1);
    zic_fit *fit = fit_of(ZAP, design), *rival = fit_of(ZAP, wrong), *robust = NULL;
    zic_comparison *comparison = NULL;
    zic_tests *tests = NULL;
    zic_bootstrap *bootstrap = NULL;
    int32_t clusters[ROWS] = {0};
    assert_fails(zic_comparison_new((const zic_fit *[]){fit, rival},
                                    (const zic_design *[]){design, wrong}, 2, NULL, 0, &comparison,
                                    &error),
                 ZIC_ERROR_DATA, "different rows");
    assert_fails(zic_fit_with_sandwich(fit, wrong, NULL, NULL, 0, &robust, &error),
                 ZIC_ERROR_ARGUMENT, "not the one that the fit was made from");
    assert_fails(zic_fit_with_sandwich(fit, design, NULL, clusters, ROWS, &robust, &error),
                 ZIC_ERROR_DATA, "one cluster");
    clusters[4] = -1;
    assert_fails(zic_fit_with_sandwich(fit, design, NULL, clusters, ROWS, &robust, &error),
                 ZIC_ERROR_DATA, "row 5");
    assert_fails(zic_fit_test_distribution(fit, design, NULL, ZIC_CHECK_INFLATION, &tests, &error),
                 ZIC_ERROR_UNSUPPORTED, "hurdle");
    assert_fails(zic_fit_test_hypothesis(fit, "x2 = 0, x2 = 1", &tests, &error), ZIC_ERROR_NUMERIC,
                 "contradict");
    assert_fails(zic_fit_test_hypothesis(fit, "x2 * x3", &tests, &error), ZIC_ERROR_ARGUMENT,
                 "linear");
    assert_fails(zic_fit_test_hypothesis(fit, "age = 0", &tests, &error), ZIC_ERROR_ARGUMENT,
                 "\"age\"");
    zic_spec *spec = spec_of(ZIC_FAMILY_POISSON, ZIC_ZEROS_HURDLE);
    assert_ok(zic_spec_set_progress(spec, cancel, NULL, &error));
    assert_fails(zic_bootstrap_new(fit, design, spec, ZIC_RESAMPLE_AUTO, NULL, 0, 100000,
                                   &bootstrap, &error),
                 ZIC_ERROR_CANCELLED, "");
    zic_spec_free(spec);
    zic_fit_free(fit);
    zic_fit_free(rival);
    zic_design_free(design);
    zic_design_free(wrong);
    sample_free(&data);
    sample_free(&other);
}

TEST_MAIN(TEST(each_pair_gets_a_valid_reference),
          TEST(a_hurdle_nests_its_parent_where_it_can_match_the_zeros),
          TEST(a_frequency_table_gives_what_its_rows_do), TEST(a_profile_ends_where_a_refit_says),
          TEST(a_profile_spans_two_maxima), TEST(a_diverging_estimate_has_one_finite_bound),
          TEST(bootstraps_are_seeded_and_near_the_sandwich),
          TEST(selection_finds_the_terms_that_made_the_data), TEST(bad_requests_name_their_cause))
