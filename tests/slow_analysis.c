/* Simulations: 95% intervals cover, and 5% tests reject, at their nominal rates. */
#include "base/pool.h"
#include "base/random.h"
#include "support/sample.h"

enum {
    ROWS = 400
};

/* The rate is printed, and must be within 3.5 standard errors of the nominal one. A `safe` test may
 * reject less often. */
static void check_rate(const char *what, int hits, int trials, double nominal, bool safe)
{
    double rate = (double)hits / trials, margin = 3.5 * sqrt(nominal * (1 - nominal) / trials);
    print_message("# %-52s %5.1f%% of %d\n", what, 100 * rate, trials);
    assert_near(safe ? fmax(rate, nominal) : rate, nominal, margin);
}

static zic_fit *fit_of(int32_t family, int32_t zeros, const zic_design *design)
{
    zic_spec *spec = spec_of(family, zeros);
    zic_fit *fit = NULL;
    assert_ok(zic_spec_set_threads(spec, 1, &error));
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    zic_spec_free(spec);
    return fit;
}

static void distribution_tests_have_their_size(void **state)
{
    static const struct {
        const char *name;
        double theta, inflation;
        int32_t family, zeros, check;
        bool safe;
    } cases[] = {{"overdispersion, Poisson", INFINITY, 0, ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE,
                  ZIC_CHECK_OVERDISPERSION, false},
                 {"overdispersion, ZIP", INFINITY, 0.3, ZIC_FAMILY_POISSON, ZIC_ZEROS_INFLATED,
                  ZIC_CHECK_OVERDISPERSION, false},
                 {"inflation, Poisson", INFINITY, 0, ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE,
                  ZIC_CHECK_INFLATION, false},
                 {"inflation, NB", 2, 0, ZIC_FAMILY_NB, ZIC_ZEROS_NONE, ZIC_CHECK_INFLATION, false},
                 {"regression test of the variance", INFINITY, 0, ZIC_FAMILY_POISSON,
                  ZIC_ZEROS_NONE, ZIC_CHECK_VARIANCE, true},
                 {"t-test of the dispersion", INFINITY, 0, ZIC_FAMILY_NB, ZIC_ZEROS_NONE,
                  ZIC_CHECK_DISPERSION, true}};
    for (int c = 0; c < ZI_LENGTH(cases); c++) {
        int trials = cases[c].check == ZIC_CHECK_INFLATION ? 400 : 1500, rejected = 0;
        for (int seed = 0; seed < trials; seed++) {
            sample data = sample_new(ROWS, cases[c].theta, cases[c].inflation, (uint64_t)seed);
            zic_design *design = sample_design(&data, 3, 4, 1);
            zic_fit *fit = fit_of(cases[c].family, cases[c].zeros, design);
            zic_tests *tests = NULL;
            assert_ok(zic_fit_test_distribution(fit, design, NULL, cases[c].check, &tests, &error));
            rejected += zic_tests_value(tests, 0, ZIC_TEST_P) <= 0.05;
            zic_tests_free(tests);
            zic_fit_free(fit);
            zic_design_free(design);
            sample_free(&data);
        }
        check_rate(cases[c].name, rejected, trials, 0.05, cases[c].safe);
    }
}

static void pairs_have_their_size(void **state)
{
    static const struct {
        const char *name;
        double theta, inflation;
        int32_t models[2][2], zero_columns, trials;
        bool safe;
    } cases[] = {
        {"Poisson in NB, mixture", INFINITY, 0, {{0, 0}, {1, 0}}, 1, 1500, true},
        {"ZIP in ZINB, mixture", INFINITY, 0.3, {{0, 1}, {1, 1}}, 4, 1000, true},
        {"Poisson in ZIP, mixture", INFINITY, 0, {{0, 0}, {0, 1}}, 1, 1000, false},
        {"Poisson in ZIP with covariates, bootstrap", INFINITY, 0, {{0, 0}, {0, 1}}, 2, 400, false},
        {"NB in ZINB with covariates, bootstrap", 2, 0, {{1, 0}, {1, 1}}, 4, 1000, false},
        {"NB and ZIP, both right, Vuong", INFINITY, 0, {{1, 0}, {0, 1}}, 4, 500, true}};
    for (int c = 0; c < ZI_LENGTH(cases); c++) {
        int rejected = 0, corrected = 0;
        for (int seed = 0; seed < cases[c].trials; seed++) {
            sample data = sample_new(ROWS, cases[c].theta, cases[c].inflation, (uint64_t)seed);
            zic_design *design = sample_design(&data, 3, cases[c].zero_columns, 1);
            zic_fit *first = fit_of(cases[c].models[0][0], cases[c].models[0][1], design);
            zic_fit *second = fit_of(cases[c].models[1][0], cases[c].models[1][1], design);
            zic_spec *spec = spec_of(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE);
            zic_comparison *comparison = NULL;
            assert_ok(zic_spec_set_seed(spec, 100000 + (uint64_t)seed, &error));
            assert_ok(zic_spec_set_threads(spec, 1, &error));
            assert_ok(zic_comparison_new((const zic_fit *[]){first, second},
                                         (const zic_design *[]){design, design}, 2, spec, 19,
                                         &comparison, &error));
            rejected += zic_comparison_value(comparison, 0, 1, ZIC_PAIR_P) <= 0.05;
            corrected += zic_comparison_value(comparison, 0, 1, ZIC_PAIR_VUONG_AIC_P) <= 0.05;
            zic_comparison_free(comparison);
            zic_spec_free(spec);
            zic_fit_free(first);
            zic_fit_free(second);
            zic_design_free(design);
            sample_free(&data);
        }
        check_rate(cases[c].name, rejected, cases[c].trials, 0.05, cases[c].safe);
        if (corrected > 0)
            print_message("#   the AIC-corrected statistic alone: %d\n", corrected);
    }
}

/* x3 has no effect on the count, and x1 and x2 have none on the zeros. */
static void tests_of_terms_have_their_size(void **state)
{
    int trials = 600, rejected[2] = {0};
    for (int seed = 0; seed < trials; seed++) {
        sample data = sample_new(ROWS, 2, 0.3, (uint64_t)seed);
        zic_design *design = sample_design(&data, 4, 4, 1);
        zic_fit *fit = fit_of(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, design);
        for (int k = 0; k < 2; k++) {
            zic_tests *tests = NULL;
            assert_ok(zic_fit_test_terms(fit, design, NULL, ZIC_TERMS_LIKELIHOOD_RATIO + k, &tests,
                                         &error));
            for (int term = 2; term < 5; term++)
                rejected[k] += zic_tests_value(tests, term, ZIC_TEST_P) <= 0.05;
            zic_tests_free(tests);
        }
        zic_fit_free(fit);
        zic_design_free(design);
        sample_free(&data);
    }
    check_rate("terms of a ZINB, likelihood ratio", rejected[0], 3 * trials, 0.05, false);
    check_rate("terms of a ZINB, Wald", rejected[1], 3 * trials, 0.05, false);
}

static void a_variance_of_zero_is_rejected_at_its_size(void **state)
{
    int trials = 600, rejected = 0;
    int32_t groups[ROWS];
    for (int i = 0; i < ROWS; i++)
        groups[i] = i / 4;
    for (int seed = 0; seed < trials; seed++) {
        sample data = sample_new(ROWS, INFINITY, 0, (uint64_t)seed);
        zic_design *design = sample_design(&data, 3, 1, 1);
        int64_t term;
        assert_ok(zic_design_add_grouping(design, "id", groups, 1, ROWS / 4, &term, &error));
        assert_ok(zic_design_add_group_effect(design, term, ZIC_PART_COUNT, NULL, NULL, 1, &error));
        zic_fit *fit = fit_of(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE, design);
        zic_tests *tests = NULL;
        assert_ok(zic_fit_test_terms(fit, design, NULL, ZIC_TERMS_AUTO, &tests, &error));
        assert_int_equal(zic_tests_reference(tests, 2), ZIC_REFERENCE_MIXTURE);
        rejected += zic_tests_value(tests, 2, ZIC_TEST_P) <= 0.05;
        zic_tests_free(tests);
        zic_fit_free(fit);
        zic_design_free(design);
        sample_free(&data);
    }
    check_rate("variance of 100 groups, mixture", rejected, trials, 0.05, true);
}

static int count_covered(const double *truth, const double *lower, const double *upper, int size)
{
    int covered = 0;
    for (int j = 0; j < size; j++)
        covered += lower[j] <= truth[j] && truth[j] <= upper[j];
    return covered;
}

static void intervals_cover(void **state)
{
    static const char *const names[] = {"ZINB, Wald", "ZINB, sandwich", "ZINB, profile",
                                        "ZINB, bootstrap of cases", "ZINB, parametric bootstrap"};
    enum {
        SIZE = 8,
        TRIALS = 120
    };
    const double truth[SIZE] = {1, 0.4, -0.3, log(0.3 / 0.7), 0, 0, 0.6, log(2)};
    int covered[ZI_LENGTH(names)] = {0};
    for (int seed = 0; seed < TRIALS; seed++) {
        sample data = sample_new(2 * (int64_t)ROWS, 2, 0.3, (uint64_t)seed);
        zic_design *design = sample_design(&data, 3, 4, 1);
        zic_fit *fit = fit_of(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, design), *robust = NULL;
        double lower[SIZE], upper[SIZE];
        assert_ok(zic_fit_with_sandwich(fit, design, NULL, NULL, 0, &robust, &error));
        for (int k = 0; k < ZI_LENGTH(names); k++) {
            zic_bootstrap *bootstrap = NULL;
            if (k < 2) {
                assert_ok(zic_fit_intervals(k ? robust : fit, 0.95, ZIC_SCALE_LINK, NULL, lower,
                                            upper, SIZE, &error));
            } else if (k == 2) {
                assert_ok(zic_fit_profile_intervals(fit, design, NULL, 0.95, NULL, lower, upper,
                                                    SIZE, &error));
            } else {
                assert_ok(zic_bootstrap_new(fit, design, NULL, ZIC_RESAMPLE_CASES + k - 3, NULL, 0,
                                            199, &bootstrap, &error));
                assert_ok(zic_bootstrap_intervals(bootstrap, 0.95, lower, upper, SIZE, &error));
            }
            covered[k] += count_covered(truth, lower, upper, SIZE);
            zic_bootstrap_free(bootstrap);
        }
        zic_fit_free(robust);
        zic_fit_free(fit);
        zic_design_free(design);
        sample_free(&data);
    }
    for (int k = 0; k < ZI_LENGTH(names); k++)
        check_rate(names[k], covered[k], SIZE * TRIALS, 0.95, false);
}

static int cover_count_part(const zic_fit *fit)
{
    double lower[3], upper[3];
    assert_ok(zic_fit_intervals(fit, 0.95, ZIC_SCALE_LINK, NULL, lower, upper, 3, &error));
    return count_covered((const double[]){1, 0.4, -0.3}, lower, upper, 3);
}

/* A Poisson model of overdispersed counts, each of which is recorded twice. */
static void clustered_errors_cover_where_the_models_do_not(void **state)
{
    int trials = 600, covered[2] = {0};
    int32_t clusters[2 * ROWS];
    for (int seed = 0; seed < trials; seed++) {
        sample data = sample_new(2 * (int64_t)ROWS, 2, 0, (uint64_t)seed);
        for (int i = 0; i < 2 * ROWS; i++) {
            clusters[i] = i % ROWS;
            data.y[i] = data.y[i % ROWS];
            for (int j = 0; j < SAMPLE_COLUMNS; j++)
                data.x[j * data.rows + i] = data.x[j * data.rows + i % ROWS];
        }
        zic_design *design = sample_design(&data, 3, 1, 1);
        zic_fit *fit = fit_of(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE, design), *robust = NULL;
        assert_ok(zic_fit_with_sandwich(fit, design, NULL, clusters, data.rows, &robust, &error));
        covered[0] += cover_count_part(fit);
        covered[1] += cover_count_part(robust);
        zic_fit_free(robust);
        zic_fit_free(fit);
        zic_design_free(design);
        sample_free(&data);
    }
    assert_true(covered[0] < 0.7 * 3 * trials);
    check_rate("wrong model, cluster-robust", covered[1], 3 * trials, 0.95, false);
}

/* Zeros are sampled a quarter as often as other counts. */
static void sampling_weights_cover(void **state)
{
    int trials = 600, covered = 0;
    double weights[4 * ROWS];
    for (int seed = 0; seed < trials; seed++) {
        sample data = sample_new(ZI_LENGTH(weights), 2, 0, (uint64_t)seed);
        zi_random random;
        zi_random_init(&random, (uint64_t)seed, 1);
        for (int i = 0; i < data.rows; i++)
            weights[i] = data.y[i] > 0 ? 1 : 4 * (zi_random_uniform(&random) < 0.25);
        zic_design *design = sample_design(&data, 3, 1, 1);
        assert_ok(zic_design_set_weights(design, ZIC_WEIGHTS_SAMPLING, weights, 1, &error));
        zic_fit *fit = fit_of(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE, design);
        covered += cover_count_part(fit);
        zic_fit_free(fit);
        zic_design_free(design);
        sample_free(&data);
    }
    check_rate("sampling weights", covered, 3 * trials, 0.95, false);
}

TEST_MAIN(TEST(distribution_tests_have_their_size), TEST(pairs_have_their_size),
          TEST(tests_of_terms_have_their_size), TEST(a_variance_of_zero_is_rejected_at_its_size),
          TEST(intervals_cover), TEST(clustered_errors_cover_where_the_models_do_not),
          TEST(sampling_weights_cover))
