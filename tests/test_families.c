/* Every count family under every zero mechanism, through the public interface. test_kernel.c takes
 * the same table through the derivatives of single rows. */
#include "base/pool.h"
#include "density/natural.h"
#include "support/laws.h"
#include "support/support.h"

#include <gsl/gsl_cdf.h>

enum {
    COUNTS = 4000, /* the mass beyond is too small to show in any sum */
    ROWS = 20000,
    MOST = 7 /* parameters */
};

static const double trials = 12;

/* With theta = 9 the mixtures have moments up to the eighth. */
static const double truth[ZI_PREDICTORS] = {0.7, -0.6, 2.0794415416798357, -0.5};
static const double slope = 0.4;

static double counts[COUNTS], pmf[COUNTS];

static bool next_count_law(int *index, zi_response_distribution *law)
{
    while (next_any_law(index, law))
        if (zic_family_response(law->family) != ZIC_RESPONSE_AMOUNTS)
            return true;
    return false;
}

/* The distribution where the count predictor is moved by `shift`. */
static zic_distribution *distribution_of(const zi_response_distribution *law, double shift)
{
    zi_kernel kernel = kernel_of(law, ZI_ISA_BASELINE);
    double value[ZI_NATURAL_PARAMETERS], predictor[ZI_PREDICTORS];
    zi_copy(predictor, truth, ZI_PREDICTORS);
    predictor[ZI_COUNT] += shift;
    zi_kernel_natural(&kernel, predictor, trials, value);
    zic_distribution *d;
    assert_ok(zic_distribution_new(law->family, law->zeros, &d, &error));
    assert_ok(zic_distribution_set_threshold(d, law->threshold, &error));
    for (int32_t k = 0; k < ZI_NATURAL_PARAMETERS; k++)
        if (!isnan(value[k]))
            assert_ok(zic_distribution_set(d, k, &value[k], 1, &error));
    return d;
}

static void for_every_distribution(void (*check)(const zi_response_distribution *,
                                                 const zic_distribution *))
{
    zi_response_distribution law;
    for (int index = 0; next_count_law(&index, &law);) {
        zic_distribution *d = distribution_of(&law, 0);
        for (int y = 0; y < COUNTS; y++)
            counts[y] = y;
        assert_ok(zic_distribution_log_pmf(d, counts, pmf, COUNTS, &error));
        for (int y = 0; y < COUNTS; y++)
            pmf[y] = exp(pmf[y]);
        check(&law, d);
        zic_distribution_free(d);
    }
}

static void check_sums(const zi_response_distribution *law, const zic_distribution *d)
{
    enum {
        CHECKED = 60
    };
    double lower[CHECKED], upper[CHECKED], sum = 0;
    assert_ok(zic_distribution_cdf(d, ZIC_TAIL_LOWER, counts, lower, CHECKED, &error));
    assert_ok(zic_distribution_cdf(d, ZIC_TAIL_UPPER, counts, upper, CHECKED, &error));
    for (int y = COUNTS - 1; y >= 0; sum += pmf[y--])
        if (y < CHECKED) {
            assert_law_near(law, "the upper tail", upper[y], sum,
                            (is_closed_form(law) ? 1e-12 : 1e-10) * sum + 1e-20);
            assert_law_near(law, "the lower tail", lower[y], 1 - sum, 1e-13);
        }
    assert_law_near(law, "the total mass", sum, 1, 1e-13);
}

static void masses_sum_to_the_tails_and_to_one(void **state)
{
    for_every_distribution(check_sums);
}

static void check_moments(const zi_response_distribution *law, const zic_distribution *d)
{
    double mean, variance, first = 0, second = 0;
    assert_ok(zic_distribution_moments(d, &mean, &variance, 1, &error));
    for (int y = COUNTS - 1; y >= 0; y--) {
        first += pmf[y] * y;
        second += pmf[y] * (y - mean) * (y - mean);
    }
    assert_law_near(law, "the mean", mean, first, 1e-12 * first);
    assert_law_near(law, "the variance", variance, second, 1e-11 * second);
}

static void moments_match_sums(void **state)
{
    for_every_distribution(check_moments);
}

/* Pearson's test, in which a last cell pools the counts that expect fewer than 10 draws. */
static void check_draws(const zi_response_distribution *law, const zic_distribution *d)
{
    static double y[ROWS];
    double observed[COUNTS] = {0}, statistic = 0, rest = 0, rest_expected = 0, df = 0;
    assert_ok(zic_distribution_draw(d, 11, y, ROWS, &error));
    for (int i = 0; i < ROWS; i++) {
        assert_true(y[i] >= 0 && y[i] < COUNTS && pmf[(int)y[i]] > 0);
        observed[(int)y[i]]++;
    }
    for (int k = 0; k < COUNTS; k++) {
        double expected = ROWS * pmf[k], gap = observed[k] - expected;
        if (expected < 10) {
            rest += gap;
            rest_expected += expected;
        } else {
            statistic += gap * gap / expected;
            df++;
        }
    }
    statistic += rest * rest / fmax(rest_expected, 10);
    assert_law_near(law, "the draws' chi-square", statistic, 0, gsl_cdf_chisq_Qinv(1e-4, df));
}

static void draws_follow_the_masses(void **state)
{
    for_every_distribution(check_draws);
}

/* Two equal groups, whose count predictors differ by `slope`. */
typedef struct {
    zi_response_distribution law;
    zic_spec *spec;
    zic_design *design;
    zic_fit *fit;
    int64_t size;
    double truth[MOST];
} study;

static study study_new(const zi_response_distribution *law)
{
    static double x[2][ROWS], y[ROWS], n[ROWS];
    study s = {.law = *law, .size = 2, .truth = {truth[ZI_COUNT], slope}};
    zi_kernel kernel = kernel_of(law, ZI_ISA_BASELINE);
    for (int k = ZI_ZERO; k < ZI_PREDICTORS; k++)
        if (kernel.uses[k])
            s.truth[s.size++] = truth[k];
    uint64_t seed = (uint64_t)(100 * law->family + 20 * law->zeros + 2 * law->threshold);
    zi_fill(x[0], 1, ROWS);
    zi_fill(n, trials, ROWS);
    for (int64_t group = 0; group <= 1; group++) {
        zic_distribution *d = distribution_of(law, (double)group * slope);
        zi_fill(x[1] + group * ROWS / 2, (double)group, ROWS / 2);
        assert_ok(zic_distribution_draw(d, seed + (uint64_t)group, y + group * ROWS / 2, ROWS / 2,
                                        &error));
        zic_distribution_free(d);
    }
    assert_ok(zic_design_new(ROWS, y, 1, &s.design, &error));
    assert_ok(zic_design_set_matrix(s.design, ZIC_PART_COUNT, x[0], 2, 1, ROWS, NULL, &error));
    assert_ok(zic_design_set_trials(s.design, kernel.family->needs_trials ? n : NULL, 1, &error));
    assert_ok(zic_spec_new(law->family, law->zeros, &s.spec, &error));
    assert_ok(zic_spec_set_threshold(s.spec, law->threshold, &error));
    assert_ok(zic_fit_new(s.spec, s.design, &s.fit, &error));
    return s;
}

static void study_free(study *s)
{
    zic_fit_free(s->fit);
    zic_spec_free(s->spec);
    zic_design_free(s->design);
}

/* A weakly determined shape makes Wald's errors a poor guide, so the truth must lie in the
 * likelihood-ratio region, and only the slope within its errors. */
static void check_recovery(const study *s)
{
    static double loglik[ROWS];
    double estimate[MOST], se[MOST], at_truth = 0;
    assert_int_not_equal(zic_fit_outcome(s->fit), ZIC_OUTCOME_NOT_CONVERGED);
    assert_ok(zic_fit_values(s->fit, ZIC_VALUES_ESTIMATE, estimate, s->size, &error));
    assert_ok(zic_fit_values(s->fit, ZIC_VALUES_SE, se, s->size, &error));
    assert_law_near(&s->law, "the slope", estimate[1], slope, fmin(4 * se[1], 0.1));
    zic_prediction *model;
    assert_ok(
        zic_prediction_from_parameters(s->spec, s->design, s->truth, s->size, &model, &error));
    assert_ok(zic_prediction_pointwise_loglik(model, loglik, ROWS, &error));
    zic_prediction_free(model);
    for (int i = 0; i < ROWS; i++)
        at_truth += loglik[i];
    double half = gsl_cdf_chisq_Qinv(1e-4, (double)s->size) / 2;
    assert_law_near(&s->law, "the likelihood ratio",
                    2 * (zic_fit_statistic(s->fit, ZIC_STATISTIC_LOGLIK) - at_truth), half, half);
}

static void check_em(const study *s)
{
    zic_fit *fit;
    assert_ok(zic_spec_set_method(s->spec, ZIC_METHOD_EM, &error));
    assert_ok(zic_fit_new(s->spec, s->design, &fit, &error));
    assert_law_near(&s->law, "EM's maximum", zic_fit_statistic(fit, ZIC_STATISTIC_LOGLIK),
                    zic_fit_statistic(s->fit, ZIC_STATISTIC_LOGLIK), 1e-5);
    zic_fit_free(fit);
}

/* The first row's predictions are near the truth, and a saved fit repeats them exactly. */
static void check_prediction_and_saving(const study *s)
{
    static double predicted[2][2][ROWS];
    double expected[2], zero = 0;
    zic_distribution *d = distribution_of(&s->law, 0);
    assert_ok(zic_distribution_moments(d, &expected[0], NULL, 1, &error));
    assert_ok(zic_distribution_cdf(d, ZIC_TAIL_LOWER, &zero, &expected[1], 1, &error));
    zic_distribution_free(d);
    char text[16384];
    int64_t needed;
    zic_fit *loaded;
    assert_ok(zic_fit_to_json(s->fit, text, sizeof text, &needed, &error));
    assert_ok(zic_fit_from_json(text, needed - 1, &loaded, &error));
    for (int k = 0; k < 2; k++) {
        int32_t quantity = k == 0 ? ZIC_QUANTITY_MEAN : ZIC_QUANTITY_P_ZERO;
        assert_ok(zic_fit_predict(s->fit, s->design, quantity, predicted[0][0], predicted[0][1],
                                  ROWS, &error));
        assert_ok(zic_fit_predict(loaded, s->design, quantity, predicted[1][0], predicted[1][1],
                                  ROWS, &error));
        assert_law_near(&s->law, "a prediction", predicted[0][0][0], expected[k],
                        fmin(4 * predicted[0][1][0], 0.1));
        assert_memory_equal(predicted[0], predicted[1], sizeof predicted[0]);
    }
    zic_fit_free(loaded);
}

static void fits_recover_predict_and_reload(void **state)
{
    zi_response_distribution law;
    for (int index = 0; next_count_law(&index, &law);) {
        study s = study_new(&law);
        check_recovery(&s);
        check_em(&s);
        check_prediction_and_saving(&s);
        study_free(&s);
    }
}

static void bad_requests_for_a_natural_parameter_are_named(void **state)
{
    study s = study_new(&(zi_response_distribution){ZIC_FAMILY_POISSON});
    double x;
    assert_fails(zic_fit_natural(s.fit, 70, 0.95, &x, NULL, NULL, NULL, &error), ZIC_ERROR_ARGUMENT,
                 "`parameter` 70");
    assert_fails(zic_fit_natural(s.fit, 0, 95, &x, NULL, NULL, NULL, &error), ZIC_ERROR_ARGUMENT,
                 "`level` is 95");
    assert_ok(zic_fit_natural(s.fit, ZIC_PARAMETER_THETA, 0.95, &x, NULL, NULL, NULL, &error));
    assert_true(isnan(x));
    study_free(&s);
}

TEST_MAIN(TEST(masses_sum_to_the_tails_and_to_one), TEST(moments_match_sums),
          TEST(draws_follow_the_masses), TEST(fits_recover_predict_and_reload),
          TEST(bad_requests_for_a_natural_parameter_are_named))
