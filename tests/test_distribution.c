/* The public array functions. */
#include "base/pool.h"
#include "density/natural.h"
#include "support/support.h"

#include <jansson.h>

static void set(zic_distribution *d, int32_t parameter, double value)
{
    assert_ok(zic_distribution_set(d, parameter, &value, 1, &error));
}

static zic_distribution *create(int32_t family, int32_t zeros, double mean)
{
    zic_distribution *d;
    assert_ok(zic_distribution_new(family, zeros, &d, &error));
    set(d, ZIC_PARAMETER_MEAN, mean);
    return d;
}

static double log_pmf(const zic_distribution *d, double y)
{
    assert_ok(zic_distribution_log_pmf(d, &y, &y, 1, &error));
    return y;
}

static double cdf(const zic_distribution *d, int32_t tail, double y)
{
    assert_ok(zic_distribution_cdf(d, tail, &y, &y, 1, &error));
    return y;
}

static double quantile(const zic_distribution *d, int32_t tail, double p)
{
    assert_ok(zic_distribution_quantile(d, tail, &p, &p, 1, &error));
    return p;
}

static double number(const json_t *object, const char *key)
{
    return json_object_get(object, key) ? json_number_value(json_object_get(object, key)) : NAN;
}

static int32_t family_of(const json_t *c)
{
    int32_t family;
    assert_ok(zic_choice_parse(ZIC_CHOICE_FAMILY, json_string_value(json_object_get(c, "family")),
                               &family, &error));
    return family;
}

static zic_distribution *from_case(const json_t *c)
{
    int32_t family = family_of(c), zeros = ZIC_ZEROS_NONE;
    const char *mechanism = json_string_value(json_object_get(c, "zeros"));
    if (mechanism)
        assert_ok(zic_choice_parse(ZIC_CHOICE_ZEROS, mechanism, &zeros, &error));
    zic_distribution *d = create(family, zeros, 1);
    assert_ok(zic_distribution_set_threshold(d, json_integer_value(json_object_get(c, "threshold")),
                                             &error));
    for (int32_t k = 0; zic_distribution_parameter_name(k); k++)
        if (json_object_get(c, zic_distribution_parameter_name(k)))
            set(d, k, number(c, zic_distribution_parameter_name(k)));
    return d;
}

/* Relative to the expected value, for the file that is being read. */
static double density_tolerance, tail_tolerance;

static int count_failures(const char *path, bool (*holds)(const zic_distribution *, const json_t *))
{
    json_t *cases = json_load_file(path, 0, NULL);
    assert_true(json_array_size(cases) > 500);
    int failures = 0;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        zic_distribution *d = from_case(json_array_get(cases, i));
        if (!holds(d, json_array_get(cases, i))) {
            print_error("line %zu of %s\n", i + 2, strrchr(path, '/') + 1);
            failures++;
        }
        zic_distribution_free(d);
    }
    json_decref(cases);
    return failures;
}

/* Closed forms hold to the last digits; series and quadratures hold to 1e-10. */
static void for_every_case(bool (*holds)(const zic_distribution *, const json_t *))
{
    density_tolerance = 1e-13;
    tail_tolerance = 1e-12;
    int failures = count_failures(SOURCE_PATH("tests/references/distribution.json"), holds);
    density_tolerance = tail_tolerance = 1e-10;
    failures += count_failures(SOURCE_PATH("tests/references/further_families.json"), holds);
    assert_int_equal(failures, 0);
}

static bool agrees(double actual, double expected, double tolerance)
{
    if (fabs(actual - expected) <= tolerance * fabs(expected) + 1e-300)
        return true;
    print_error("%.17g is not %.17g: ", actual, expected);
    return false;
}

static bool log_pmf_holds(const zic_distribution *d, const json_t *c)
{
    return agrees(log_pmf(d, number(c, "y")), number(c, "log_pmf"), density_tolerance);
}

static void log_pmfs_match_mpmath(void **state)
{
    for_every_case(log_pmf_holds);
}

static bool tails_hold(const zic_distribution *d, const json_t *c)
{
    double y = number(c, "y");
    return !json_object_get(c, "lower") ||
           (agrees(cdf(d, ZIC_TAIL_LOWER, y), number(c, "lower"), tail_tolerance) &&
            agrees(cdf(d, ZIC_TAIL_UPPER, y), number(c, "upper"), tail_tolerance));
}

static void tails_match_mpmath(void **state)
{
    for_every_case(tails_hold);
}

static bool amount_quantile_holds(const zic_distribution *d, double y)
{
    int32_t tail = cdf(d, ZIC_TAIL_UPPER, y) < 0.5 ? ZIC_TAIL_UPPER : ZIC_TAIL_LOWER;
    double p = cdf(d, tail, y);
    return p < 1e-290 || agrees(cdf(d, tail, quantile(d, tail, p)), p, 1e-9);
}

/* Where a count's step in a tail is wide enough to tell, both its top and its middle lead back. */
static bool quantile_holds(const zic_distribution *d, const json_t *c)
{
    double y = number(c, "y"), step = exp(number(c, "log_pmf"));
    if (zic_family_response(family_of(c)) == ZIC_RESPONSE_AMOUNTS)
        return amount_quantile_holds(d, y);
    for (int32_t tail = ZIC_TAIL_LOWER; tail <= ZIC_TAIL_UPPER; tail++) {
        double p = cdf(d, tail, y), middle = p + (tail == ZIC_TAIL_LOWER ? -step : step) / 2;
        if (step > 1e-10 * p && p > 1e-290 && p < 1 &&
            !(agrees(quantile(d, tail, p), y, 0) && agrees(quantile(d, tail, middle), y, 0)))
            return false;
    }
    return true;
}

static void quantiles_invert_the_tails(void **state)
{
    for_every_case(quantile_holds);
}

static void the_ends_of_the_support(void **state)
{
    zic_distribution *d = create(ZIC_FAMILY_POISSON, ZIC_ZEROS_TRUNCATED, 2);
    const double impossible[] = {0, -1, 1.5, INFINITY};
    for (int k = 0; k < ZI_LENGTH(impossible); k++)
        assert_near(log_pmf(d, impossible[k]), -INFINITY, 0);
    assert_near(cdf(d, ZIC_TAIL_LOWER, 0.9), 0, 0);
    assert_near(cdf(d, ZIC_TAIL_UPPER, -3), 1, 0);
    assert_near(cdf(d, ZIC_TAIL_LOWER, 1.7), 2 / expm1(2), 1e-15);
    assert_near(cdf(d, ZIC_TAIL_LOWER, 1e308), 1, 0);
    assert_near(cdf(d, ZIC_TAIL_LOWER, INFINITY), 1, 0);
    assert_near(quantile(d, ZIC_TAIL_LOWER, 0), 1, 0);
    assert_near(quantile(d, ZIC_TAIL_LOWER, 1), INFINITY, 0);
    assert_true(isnan(log_pmf(d, NAN)) && isnan(cdf(d, 0, NAN)) && isnan(quantile(d, 0, NAN)));
    zic_distribution_free(d);
}

static void a_mean_of_zero_is_a_point_mass(void **state)
{
    for (int32_t family = 0; zic_choice_name(ZIC_CHOICE_FAMILY, family); family++) {
        const zi_family *described = zi_family_find(family, ZI_ISA_BASELINE);
        if (described->quasi || described->support == ZI_SUPPORT_POSITIVE)
            continue;
        zic_distribution *d = create(family, ZIC_ZEROS_NONE, 0);
        zi_parameters usual = zi_family_parameters(described, (double[ZI_PREDICTORS]){0}, 5);
        for (int k = 0; k < described->extra_predictors; k++)
            set(d, described->extras[k].parameter, *zi_extra_parameter(&usual, ZI_DISPERSION + k));
        if (described->needs_trials)
            set(d, ZIC_PARAMETER_TRIALS, 5);
        double y, mean, variance;
        assert_ok(zic_distribution_draw(d, 1, &y, 1, &error));
        assert_ok(zic_distribution_moments(d, &mean, &variance, 1, &error));
        assert_true(y == 0 && mean == 0 && variance == 0);
        assert_near(log_pmf(d, 0), 0, 0);
        assert_near(log_pmf(d, 2), -INFINITY, 0);
        assert_near(cdf(d, ZIC_TAIL_UPPER, 2), 0, 0);
        assert_near(quantile(d, ZIC_TAIL_UPPER, 1e-9), 0, 0);
        zic_distribution_free(d);
    }
}

static void infinite_theta_gives_the_limit(void **state)
{
    const int32_t families[] = {ZIC_FAMILY_NB, ZIC_FAMILY_NB1, ZIC_FAMILY_NB_SHANKER,
                                ZIC_FAMILY_NB_LINDLEY};
    for (int k = 0; k < ZI_LENGTH(families); k++) {
        zic_distribution *d = create(families[k], ZIC_ZEROS_NONE, 3);
        set(d, ZIC_PARAMETER_THETA, INFINITY);
        assert_relative(exp(log_pmf(d, 2)), k < 2 ? 4.5 * exp(-3) : 9. / 64, 1e-14);
        assert_relative(cdf(d, ZIC_TAIL_LOWER, 1), k < 2 ? 4 * exp(-3) : 7. / 16, 1e-14);
        zic_distribution_free(d);
    }
}

static void heavy_tails_have_infinite_moments(void **state)
{
    const double theta[] = {0.5, 1, 2, 3};
    double mean[4], variance[4];
    zic_distribution *d = create(ZIC_FAMILY_NB_SHANKER, ZIC_ZEROS_INFLATED, 1);
    set(d, ZIC_PARAMETER_PI, 0.2);
    assert_ok(zic_distribution_set(d, ZIC_PARAMETER_THETA, theta, 4, &error));
    assert_fails(zic_distribution_moments(d, mean, NULL, 4, &error), ZIC_ERROR_ARGUMENT, "give r");
    set(d, ZIC_PARAMETER_R, 2.5);
    assert_ok(zic_distribution_moments(d, mean, variance, 4, &error));
    assert_true(isinf(mean[0]) && isinf(mean[1]) && isinf(variance[0]) && isinf(variance[2]));
    /* From M(s) = t^2 / (t^2 + 1) (t / (t - s) + 1 / (t - s)^2), the moments of exp(lambda). */
    double m1 = 0.9 * (1.5 + 0.25), m2 = 0.9 * (3 + 1);
    assert_relative(mean[2], 0.8 * 2.5 * (0.8 * 3 - 1), 1e-14);
    assert_relative(mean[3], 0.8 * 2.5 * (m1 - 1), 1e-14);
    assert_relative(variance[3], 0.8 * 2.5 * (3.5 * m2 - 6 * m1 + 2.5) - mean[3] * mean[3], 1e-14);
    zic_distribution_free(d);
}

static void a_truncated_variance_does_not_cancel(void **state)
{
    zic_distribution *d = create(ZIC_FAMILY_POISSON, ZIC_ZEROS_TRUNCATED, 1e-20);
    double variance;
    assert_ok(zic_distribution_moments(d, NULL, &variance, 1, &error));
    assert_relative(variance, 0.5e-20, 1e-13);
    set(d, ZIC_PARAMETER_MEAN, 1e15);
    assert_ok(zic_distribution_moments(d, NULL, &variance, 1, &error));
    assert_relative(variance, 1e15, 1e-13);
    zic_distribution_free(d);
}

static void draws_pass_32_bits_and_follow_the_seed(void **state)
{
    enum {
        COUNT = 20000
    };
    static double y[COUNT], again[COUNT];
    zic_distribution *d = create(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE, 1e14);
    assert_ok(zic_distribution_draw(d, 7, y, COUNT, &error));
    double sum = 0, squares = 0;
    for (int i = 0; i < COUNT; i++) {
        double z = (y[i] - 1e14) / 1e7;
        sum += z / COUNT;
        squares += z * z / COUNT;
    }
    assert_near(sum, 0, 4 / sqrt(COUNT));
    assert_near(squares, 1, 4 * sqrt(2. / COUNT));
    assert_ok(zic_distribution_draw(d, 7, again, COUNT, &error));
    assert_memory_equal(y, again, sizeof y);
    assert_ok(zic_distribution_draw(d, 8, again, COUNT, &error));
    assert_memory_not_equal(y, again, sizeof y);
    zic_distribution_free(d);
}

/* One mean takes a table of the CDF, and an array of equal means does not. */
static void tabulated_draws_match_the_sampler(void **state)
{
    enum {
        COUNT = 20000
    };
    static double means[COUNT], y[COUNT], expected[COUNT];
    const int32_t families[] = {ZIC_FAMILY_POISSON, ZIC_FAMILY_GEOMETRIC, ZIC_FAMILY_BINOMIAL};
    for (int k = 0; k < 9; k++) {
        double mean = (double[]){0.02, 3, 9}[k % 3];
        zic_distribution *d =
            create(families[k / 3], k % 2 ? ZIC_ZEROS_INFLATED : ZIC_ZEROS_NONE, mean);
        if (k % 2)
            set(d, ZIC_PARAMETER_PI, 0.3);
        if (families[k / 3] == ZIC_FAMILY_BINOMIAL)
            set(d, ZIC_PARAMETER_TRIALS, 12);
        assert_ok(zic_distribution_draw(d, 3, y, COUNT, &error));
        zi_fill(means, mean, COUNT);
        assert_ok(zic_distribution_set(d, ZIC_PARAMETER_MEAN, means, COUNT, &error));
        assert_ok(zic_distribution_draw(d, 3, expected, COUNT, &error));
        assert_memory_equal(y, expected, sizeof y);
        zic_distribution_free(d);
    }
}

/* Sums of the masses in extended precision, across the range of the uniform expansion. */
static void central_poisson_tails_match_sums(void **state)
{
    const double means[] = {19.5, 31, 47.3, 120, 500.25, 690};
    for (int k = 0; k < ZI_LENGTH(means); k++) {
        static long double mass[1500];
        zic_distribution *d = create(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE, means[k]);
        long double lower = mass[0] = expl(-means[k]), upper = 0;
        for (int y = 1; y < ZI_LENGTH(mass); y++) {
            lower += mass[y] = mass[y - 1] * means[k] / y;
            if (lower > 1e-50)
                assert_relative(cdf(d, ZIC_TAIL_LOWER, y), (double)lower, 2e-13);
        }
        for (int y = ZI_LENGTH(mass) - 1; y > 0; upper += mass[y--])
            if (upper > 1e-50)
                assert_relative(cdf(d, ZIC_TAIL_UPPER, y), (double)upper, 2e-13);
        zic_distribution_free(d);
    }
}

static void arrays_go_element_by_element(void **state)
{
    const double mean[] = {1, NAN, 3}, y[] = {0, 1, 1};
    double result[3];
    zic_distribution *d = create(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE, 1);
    assert_ok(zic_distribution_set(d, ZIC_PARAMETER_MEAN, mean, 3, &error));
    assert_ok(zic_distribution_log_pmf(d, y, result, 3, &error));
    assert_near(result[0], -1, 1e-15);
    assert_true(isnan(result[1]));
    assert_near(result[2], log(3) - 3, 1e-15);
    assert_fails(zic_distribution_log_pmf(d, y, result, 2, &error), ZIC_ERROR_ARGUMENT,
                 "`mean` has 3 values");
    zic_distribution_free(d);
}

/* Long calls remember results and tabulate the CDF, which must change nothing. */
static void long_arrays_match_single_elements(void **state)
{
    enum {
        COUNT = 3000
    };
    static double y[COUNT], p[COUNT], result[3][COUNT];
    const double means[] = {0.01, 4, 900, 1e7};
    for (int k = 0; k < 2 * ZI_LENGTH(means); k++) {
        int32_t tail = k % 2;
        zic_distribution *d =
            create(ZIC_FAMILY_NB, k < 4 ? ZIC_ZEROS_HURDLE : ZIC_ZEROS_INFLATED, means[k / 2]);
        set(d, ZIC_PARAMETER_THETA, 3);
        set(d, ZIC_PARAMETER_PI, 0.3);
        assert_ok(zic_distribution_draw(d, 1, y, COUNT, &error));
        y[7] += 0.5;
        y[8] = -1;
        assert_ok(zic_distribution_log_pmf(d, y, result[0], COUNT, &error));
        assert_ok(zic_distribution_cdf(d, tail, y, result[1], COUNT, &error));
        for (int i = 0; i < COUNT; i++)
            p[i] = i % 3 ? i / (COUNT - 1.) : result[1][i];
        assert_ok(zic_distribution_quantile(d, tail, p, result[2], COUNT, &error));
        for (int i = 0; i < COUNT; i++) {
            assert_near(result[0][i], log_pmf(d, y[i]), 0);
            assert_near(result[1][i], cdf(d, tail, y[i]), 0);
            assert_near(result[2][i], quantile(d, tail, p[i]), 0);
        }
        zic_distribution_free(d);
    }
}

/* Below a hurdle at 2, Poisson probabilities are proportional to 1, mu and mu^2 / 2. */
static void a_side_with_almost_no_mass_keeps_its_accuracy(void **state)
{
    const double mu = 1e12, total = 1 + mu + mu * mu / 2;
    zic_distribution *d = create(ZIC_FAMILY_POISSON, ZIC_ZEROS_HURDLE, mu);
    assert_ok(zic_distribution_set_threshold(d, 2, &error));
    set(d, ZIC_PARAMETER_PI, 0.25);
    assert_relative(log_pmf(d, 1), log(0.25 * mu / total), 1e-13);
    assert_relative(cdf(d, ZIC_TAIL_LOWER, 1), 0.25 * (1 + mu) / total, 1e-13);
    zic_distribution_free(d);
}

static void bad_input_is_named(void **state)
{
    double x = 1.5;
    zic_distribution *d;
    assert_fails(zic_distribution_new(99, 0, &d, &error), ZIC_ERROR_ARGUMENT, "`family` 99");
    assert_null(d);
    zic_distribution_free(d);
    d = create(ZIC_FAMILY_BINOMIAL, ZIC_ZEROS_HURDLE, 3);
#define REFUSED(call, words) assert_fails(call, ZIC_ERROR_ARGUMENT, words)
    REFUSED(zic_distribution_set(d, ZIC_PARAMETER_THETA, &x, 1, &error), "no parameter `theta`");
    REFUSED(zic_distribution_set(d, 70, &x, 1, &error), "`parameter` 70");
    REFUSED(zic_distribution_set(d, ZIC_PARAMETER_PI, &x, 1, &error), "`pi` is 1.5");
    REFUSED(zic_distribution_set(d, ZIC_PARAMETER_TRIALS, &x, 1, &error), "whole number");
    REFUSED(zic_distribution_set(d, ZIC_PARAMETER_MEAN, NULL, 1, &error), "`values` is NULL");
    REFUSED(zic_distribution_draw(d, 1, &x, 1, &error), "`trials` has not been set");
    set(d, ZIC_PARAMETER_PI, 0.5);
    set(d, ZIC_PARAMETER_TRIALS, 2);
    REFUSED(zic_distribution_draw(d, 1, &x, 1, &error), "exceeds the number of trials");
    set(d, ZIC_PARAMETER_PROBABILITY, 0.5);
    REFUSED(zic_distribution_quantile(d, 0, &x, &x, 1, &error), "`probability` is 1.5");
    REFUSED(zic_distribution_cdf(d, 2, &x, &x, 1, &error), "`tail` 2");
    REFUSED(zic_distribution_set_threshold(d, -1, &error), "`threshold` is -1");
    assert_ok(zic_distribution_set_threshold(d, 2, &error));
    REFUSED(zic_distribution_draw(d, 1, &x, 1, &error), "no mass on one side of 2");
    zic_distribution_free(d);
}

TEST_MAIN(TEST(log_pmfs_match_mpmath), TEST(tails_match_mpmath), TEST(quantiles_invert_the_tails),
          TEST(the_ends_of_the_support), TEST(a_mean_of_zero_is_a_point_mass),
          TEST(infinite_theta_gives_the_limit), TEST(heavy_tails_have_infinite_moments),
          TEST(a_truncated_variance_does_not_cancel), TEST(draws_pass_32_bits_and_follow_the_seed),
          TEST(tabulated_draws_match_the_sampler), TEST(central_poisson_tails_match_sums),
          TEST(arrays_go_element_by_element), TEST(long_arrays_match_single_elements),
          TEST(a_side_with_almost_no_mass_keeps_its_accuracy), TEST(bad_input_is_named))
