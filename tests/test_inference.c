/* Limits, separation and aliasing: each must equal the simpler model that it stands for. */
#include "density/test_tails.h"
#include "support/sample.h"

#include <stdbool.h>
#include <string.h>

#define assert_noted(fit, words) assert_non_null(strstr((fit).notes, words))

static void assert_same_count_part(const estimates *a, const estimates *b, int64_t first,
                                   int64_t end)
{
    assert_near(a->loglik, b->loglik, 1e-7);
    for (int64_t j = first; j < end; j++) {
        assert_near(a->estimate[j], b->estimate[j], 1e-5 * b->se[j]);
        assert_relative(a->se[j], b->se[j], 1e-4);
    }
}

/* Counts squeezed towards their mean have neither overdispersion nor any zero. */
static sample squeezed_sample(int64_t rows, uint64_t seed)
{
    sample data = sample_new(rows, INFINITY, 0, seed);
    for (int64_t i = 0; i < rows; i++)
        data.y[i] = 1 + round(data.y[i] / 2 + 1);
    return data;
}

static void no_overdispersion_and_no_zeros_is_poisson(void **state)
{
    for (int32_t link = ZIC_LINK_LOGIT; link <= ZIC_LINK_CAUCHIT; link++)
        for (int32_t zeros = ZIC_ZEROS_INFLATED; zeros <= ZIC_ZEROS_HURDLE; zeros++) {
            sample data = squeezed_sample(link % 2 ? 60 : 20000, (uint64_t)link);
            zic_spec *spec = spec_of(ZIC_FAMILY_NB, zeros);
            assert_ok(zic_spec_set_link(spec, link, &error));
            estimates fit = estimate_with(spec, sample_design(&data, 3, 3, 1));
            estimates limit =
                estimate(ZIC_FAMILY_POISSON,
                         zeros == ZIC_ZEROS_HURDLE ? ZIC_ZEROS_TRUNCATED : ZIC_ZEROS_NONE,
                         sample_design(&data, 3, 1, 1));
            assert_int_equal(fit.outcome, ZIC_OUTCOME_BOUNDARY);
            assert_same_count_part(&fit, &limit, 0, 3);
            for (int j = 3; j < 7; j++)
                assert_int_equal(fit.flags[j], ZIC_FLAG_BOUNDARY);
            assert_noted(fit, "no zeros");
            assert_noted(fit, "Poisson");
            sample_free(&data);
        }
}

/* The log-series maximum has -p / ((1 - p) log(1 - p)) equal to the mean count. */
static void truncated_nb_reaches_the_log_series(void **state)
{
    const double y[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 9, 60};
    double mean = 86.0 / 15, low = 0.5, high = 1, expected = 0;
    for (int round = 0; round < 60; round++) {
        double p = (low + high) / 2;
        *(-p / ((1 - p) * log(1 - p)) < mean ? &low : &high) = p;
    }
    for (int i = 0; i < 15; i++)
        expected += y[i] * log(low) - log(y[i]) - log(-log(1 - low));
    zic_design *design = NULL;
    assert_ok(zic_design_new(15, y, 1, &design, &error));
    estimates fit = estimate(ZIC_FAMILY_NB, ZIC_ZEROS_TRUNCATED, design);
    assert_near(fit.loglik, expected, 1e-8);
    assert_int_equal(fit.flags[0], ZIC_FLAG_BOUNDARY);
    assert_int_equal(fit.flags[1], ZIC_FLAG_BOUNDARY);
    assert_noted(fit, "log-series");
}

/* The level may be rare among many rows, may be the reference, and may sit beside huge counts. */
static void a_level_of_zeros_leaves_the_rest_as_without_it(void **state)
{
    const struct {
        int64_t rows, level;
        double scale;
    } kinds[] = {{50, 10, 1}, {100000, 1, 1}, {3000, 900, 1}, {200, 20, 1e6}};
    for (uint64_t k = 0; k < 16; k++) {
        int64_t rows = kinds[k / 4].rows;
        bool reference = k & 1;
        int32_t family = k & 2 ? ZIC_FAMILY_NB : ZIC_FAMILY_POISSON;
        sample data = sample_new(rows, 2, 0, k);
        for (int64_t i = 0; i < rows; i++) {
            bool inside = i < kinds[k / 4].level;
            data.x[3 * rows + i] = inside != reference;
            data.y[i] = inside ? 0 : (data.y[i] + (k >= 12)) * kinds[k / 4].scale;
        }
        estimates fit = estimate(family, ZIC_ZEROS_NONE, sample_design(&data, 4, 1, 1));
        for (int64_t i = 0; i < kinds[k / 4].level; i++)
            data.y[i] = NAN;
        estimates rest = estimate(family, ZIC_ZEROS_NONE, sample_design(&data, 3, 1, 1));
        assert_int_equal(fit.outcome, ZIC_OUTCOME_BOUNDARY);
        assert_int_equal(fit.flags[0], reference ? ZIC_FLAG_SEPARATED : ZIC_FLAG_NONE);
        assert_int_equal(fit.flags[3], ZIC_FLAG_SEPARATED);
        assert_relative(fit.loglik, rest.loglik, 1e-9);
        fit.loglik = rest.loglik;
        assert_same_count_part(&fit, &rest, reference, 3);
        assert_noted(fit, "`x4`");
        sample_free(&data);
    }
}

static void a_continuous_covariate_separates_the_zeros(void **state)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        sample data = sample_new(seed % 8 ? 80 : 5000, 3, 0, seed);
        for (int64_t i = 0; i < data.rows; i++)
            data.y[i] = data.x[data.rows + i] > 0.3 ? 0 : data.y[i] + 1;
        int32_t zeros = seed % 2 ? ZIC_ZEROS_HURDLE : ZIC_ZEROS_INFLATED;
        zic_spec *spec = textbook_spec(ZIC_FAMILY_POISSON, zeros),
                 *penalised = spec_of(ZIC_FAMILY_POISSON, zeros);
        assert_ok(zic_spec_set_link(spec, (int32_t)(seed % 5), &error));
        assert_ok(zic_spec_set_penalty(penalised, 1, &error));
        estimates fit = estimate_with(spec, sample_design(&data, 3, 2, 1)),
                  finite = estimate_with(penalised, sample_design(&data, 3, 2, 1));
        for (int64_t i = 0; i < data.rows; i++)
            data.y[i] = data.y[i] == 0 ? NAN : data.y[i];
        estimates rest =
            estimate(ZIC_FAMILY_POISSON, seed % 2 ? ZIC_ZEROS_TRUNCATED : ZIC_ZEROS_NONE,
                     sample_design(&data, 3, 1, 1));
        assert_int_equal(fit.outcome, ZIC_OUTCOME_BOUNDARY);
        assert_int_equal(fit.flags[4], ZIC_FLAG_SEPARATED);
        assert_same_count_part(&fit, &rest, 0, 3);
        assert_int_equal(finite.outcome, ZIC_OUTCOME_CONVERGED);
        assert_true(finite.estimate[4] > 0 && finite.loglik < fit.loglik);
        sample_free(&data);
    }
}

static void the_later_aliased_column_is_dropped(void **state)
{
    sample data = sample_new(300, 2, 0.3, 1);
    for (int64_t i = 0; i < 300; i++)
        data.x[900 + i] = 2020 + 0.1 * data.x[300 + i] - 7 * data.x[600 + i];
    estimates fit = estimate(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, sample_design(&data, 4, 4, 1));
    estimates without = estimate(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, sample_design(&data, 3, 3, 1));
    assert_int_equal(fit.outcome, ZIC_OUTCOME_CONVERGED);
    assert_int_equal(fit.flags[3], ZIC_FLAG_ALIASED);
    assert_int_equal(fit.flags[7], ZIC_FLAG_ALIASED);
    assert_same_count_part(&fit, &without, 0, 3);
    sample_free(&data);
}

static void fewer_rows_than_columns_fit_exactly(void **state)
{
    sample data = sample_new(2, 2, 0, 2);
    data.y[0] = 3;
    data.y[1] = 5;
    estimates fit = estimate(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE, sample_design(&data, 4, 1, 1));
    assert_near(fit.loglik, 3 * log(3) - 3 - log(6) + 5 * log(5) - 5 - log(120), 1e-10);
    assert_int_equal(fit.flags[2], ZIC_FLAG_ALIASED);
    assert_int_equal(fit.flags[3], ZIC_FLAG_ALIASED);
    sample_free(&data);
}

static void only_zeros_is_a_named_boundary(void **state)
{
    sample data = sample_new(40, 2, 1 - 1e-12, 3);
    for (int32_t zeros = ZIC_ZEROS_NONE; zeros <= ZIC_ZEROS_HURDLE; zeros++) {
        estimates fit = estimate(ZIC_FAMILY_NB, zeros, sample_design(&data, 2, 2, 1));
        assert_int_equal(fit.outcome, ZIC_OUTCOME_BOUNDARY);
        assert_near(fit.loglik, 0, 1e-8);
        assert_noted(fit, "Every count is 0");
    }
    sample_free(&data);
}

/* A model's maximum is at least that of each model that it contains. With a handful of positive
 * counts the restarts can miss it, so the bound is the 0.5% that the small-sample study allows. */
static void awkward_samples_end_in_a_maximum(void **state)
{
    const double thetas[] = {0.05, 0.5, 5, INFINITY}, inflations[] = {0, 0.05, 0.5, 0.9, 0.98};
    int missed = 0;
    for (uint64_t seed = 0; seed < 300; seed++) {
        sample data = sample_new(5 + (int64_t)(seed * seed % 251), thetas[seed % 4],
                                 inflations[seed % 5], seed);
        double loglik[2][3];
        for (int32_t family = ZIC_FAMILY_POISSON; family <= ZIC_FAMILY_NB; family++)
            for (int32_t zeros = ZIC_ZEROS_NONE; zeros <= ZIC_ZEROS_HURDLE; zeros++) {
                estimates fit = estimate_with(textbook_spec(family, zeros),
                                              sample_design(&data, 3, 1 + (int64_t)(seed % 3), 1));
                assert_int_not_equal(fit.outcome, ZIC_OUTCOME_NOT_CONVERGED);
                loglik[family][zeros] = fit.loglik;
                if (zeros == ZIC_ZEROS_INFLATED)
                    missed += fit.loglik < fmax(loglik[0][zeros], loglik[family][0]) - 1e-5;
                else
                    assert_true(fit.loglik > loglik[0][zeros] - 1e-5);
            }
        sample_free(&data);
    }
    assert_in_range(missed, 0, 3);
}

/* The expected tails and quantiles are those of R's pt, pf and qt. */
static void student_tails_are_right(void **state)
{
    assert_relative(zi_student_tail(2.5, 3.7), 3.59110114559134e-02, 1e-7);
    assert_relative(zi_student_tail(40, 2), 3.12207336092370e-04, 1e-7);
    assert_relative(zi_student_tail(0.3, 1e6), 3.82088608989497e-01, 1e-7);
    assert_relative(zi_student_tail(9, 150.5), 4.58639407295267e-16, 1e-7);
}

static void f_tails_are_right(void **state)
{
    assert_relative(zi_f_tail(3.2, 2, 7.3), 1.00484336527144e-01, 1e-7);
    assert_relative(zi_f_tail(250, 5, 30), 1.68543285482769e-23, 1e-7);
    assert_relative(zi_f_tail(0.4, 1, 1e5), 5.27090702899320e-01, 1e-7);
}

static void student_quantiles_are_right(void **state)
{
    assert_relative(zi_student_quantile(0.025, 1), 12.706204736174707, 1e-7);
    assert_relative(zi_student_quantile(1e-6, 4.5), 31.081356583149255, 1e-7);
    assert_relative(zi_student_quantile(0.2, 1e7), 0.841621269517008, 1e-7);
}

TEST_MAIN(TEST(student_tails_are_right), TEST(f_tails_are_right), TEST(student_quantiles_are_right),
          TEST(no_overdispersion_and_no_zeros_is_poisson),
          TEST(truncated_nb_reaches_the_log_series),
          TEST(a_level_of_zeros_leaves_the_rest_as_without_it),
          TEST(a_continuous_covariate_separates_the_zeros),
          TEST(the_later_aliased_column_is_dropped), TEST(fewer_rows_than_columns_fit_exactly),
          TEST(only_zeros_is_a_named_boundary), TEST(awkward_samples_end_in_a_maximum))
