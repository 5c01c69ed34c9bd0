/* The public likelihood: its value against the textbook formula, and its derivatives against
 * differences. */
#include "support/sample.h"

#include "likelihood/blocked_rows.h"

#include <stdlib.h>

enum {
    MOST = 12
};

static zic_likelihood *likelihood_of(zic_spec *spec, zic_design *design)
{
    zic_likelihood *likelihood = NULL;
    assert_ok(zic_likelihood_new(spec, design, &likelihood, &error));
    zic_spec_free(spec);
    zic_design_free(design);
    return likelihood;
}

static double predictor(const sample *data, int64_t row, const double *beta, int count)
{
    double sum = 0;
    for (int64_t j = 0; j < count; j++)
        sum += beta[j] * data->x[j * data->rows + row];
    return sum;
}

static void matches_the_formula(void **state)
{
    sample data = sample_new(700, 2, 0.3, 1);
    const double x[] = {0.8, 0.3, -0.2, -0.5, 0.1, 0.4, -0.3};
    double *weights = calloc(700, sizeof *weights), *offset = calloc(700, sizeof *offset);
    for (int32_t zeros = ZIC_ZEROS_INFLATED; zeros <= ZIC_ZEROS_HURDLE; zeros++) {
        double expected = 0, value;
        for (int64_t i = 0; i < data.rows; i++) {
            weights[i] = (double)(i % 4);
            offset[i] = 0.3 * sin((double)i);
            double y = data.y[i], mu = exp(predictor(&data, i, x, 3) + offset[i]);
            double pi = 1 / (1 + exp(-predictor(&data, i, x + 3, 2)));
            double theta = exp(predictor(&data, i, x + 5, 2)), p = theta / (theta + mu);
            double f = exp(lgamma(y + theta) - lgamma(theta) - lgamma(y + 1)) * pow(p, theta) *
                       pow(1 - p, y);
            if (zeros == ZIC_ZEROS_HURDLE)
                f = y == 0 ? 0 : f / (1 - pow(p, theta));
            expected += weights[i] * log(pi * (y == 0) + (1 - pi) * f);
        }
        zic_design *design = sample_design(&data, 3, 2, 2);
        assert_ok(zic_design_set_weights(design, ZIC_WEIGHTS_FREQUENCY, weights, 1, &error));
        assert_ok(zic_design_set_offset(design, ZIC_PART_COUNT, offset, 1, &error));
        zic_likelihood *likelihood = likelihood_of(spec_of(ZIC_FAMILY_NB, zeros), design);
        assert_ok(zic_likelihood_evaluate(likelihood, x, 7, &value, NULL, NULL, &error));
        assert_relative(value, expected, 1e-12);
        assert_fails(zic_likelihood_evaluate(likelihood, x, 6, &value, NULL, NULL, &error),
                     ZIC_ERROR_ARGUMENT, "length");
        zic_likelihood_free(likelihood);
    }
    free(weights);
    free(offset);
    sample_free(&data);
}

static void check_derivatives(zic_likelihood *likelihood)
{
    const double h = 1e-5;
    int64_t n = zic_likelihood_parameter_count(likelihood);
    double x[MOST], value, gradient[MOST], hessian[MOST * MOST], values[2], slopes[2][MOST];
    for (int64_t j = 0; j < n; j++)
        x[j] = 0.4 * cos(2.0 * (double)j);
    assert_ok(zic_likelihood_evaluate(likelihood, x, n, &value, gradient, hessian, &error));
    for (int64_t j = 0; j < n; j++) {
        double centre = x[j];
        for (int side = 0; side < 2; side++) {
            x[j] = centre + (side ? h : -h);
            assert_ok(zic_likelihood_evaluate(likelihood, x, n, &values[side], slopes[side], NULL,
                                              &error));
        }
        x[j] = centre;
        assert_near(gradient[j], (values[1] - values[0]) / (2 * h), 1e-8 * fabs(value));
        for (int64_t i = 0; i < n; i++)
            assert_near(hessian[j * n + i], (slopes[1][i] - slopes[0][i]) / (2 * h),
                        1e-7 * fabs(value));
    }
    zic_likelihood_free(likelihood);
}

static void derivatives_match_differences(void **state)
{
    sample data = sample_new(600, 2, 0.3, 2);
    for (int32_t family = ZIC_FAMILY_POISSON; family <= ZIC_FAMILY_NB; family++)
        for (int32_t zeros = ZIC_ZEROS_NONE; zeros <= ZIC_ZEROS_HURDLE; zeros++)
            for (int32_t link = ZIC_LINK_LOGIT; link <= ZIC_LINK_CAUCHIT; link++) {
                zic_spec *spec = spec_of(family, zeros);
                assert_ok(zic_spec_set_link(spec, link, &error));
                check_derivatives(
                    likelihood_of(spec, sample_design(&data, 4, 4 - link % 3, 1 + link % 4)));
            }
    sample_free(&data);
}

static void threads_change_no_bit(void **state)
{
    sample data = sample_new(40000, 2, 0.3, 3);
    estimates found[2];
    for (int k = 0; k < 2; k++) {
        zic_spec *spec = spec_of(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED);
        assert_ok(zic_spec_set_threads(spec, 1 + 4 * k, &error));
        found[k] = estimate_with(spec, sample_design(&data, 4, 4, 1));
    }
    assert_true(found[0].loglik == found[1].loglik);
    assert_memory_equal(found[0].estimate, found[1].estimate, sizeof found[0].estimate);
    assert_memory_equal(found[0].se, found[1].se, sizeof found[0].se);
    sample_free(&data);
}

/* Counts without weights are sorted in vectors, and any others one by one. */
static void unit_weights_change_no_block(void **state)
{
    enum {
        ROWS = 9001
    };
    static double y[ROWS], ones[ROWS];
    for (int i = 0; i < ROWS; i++) {
        y[i] = i % 97 ? i % 7 : 1e4 * i;
        ones[i] = 1;
    }
    zi_blocked_rows models[2];
    zi_team team;
    zi_team_init(&team, 1, NULL, NULL);
    zi_response_distribution law = {ZIC_FAMILY_NB, ZIC_ZEROS_HURDLE, .threshold = 2};
    for (int weighted = 0; weighted < 2; weighted++) {
        zic_design *design = NULL;
        assert_ok(zic_design_new(ROWS, y, 1, &design, &error));
        assert_ok(zic_design_set_weights(design, ZIC_WEIGHTS_FREQUENCY, weighted ? ones : NULL, 1,
                                         &error));
        assert_ok(zi_blocked_rows_init(&models[weighted], &law, design, ZI_COLUMNS_AS_GIVEN, &team,
                                       &error));
        zic_design_free(design);
    }
    assert_int_equal(models[0].digest, models[1].digest);
    assert_int_equal(models[0].table_size, 7);
    assert_memory_equal(models[0].class_start, models[1].class_start, sizeof models[0].class_start);
    assert_memory_equal(models[0].source, models[1].source,
                        (size_t)models[0].block_count * ZI_BLOCK * sizeof(int64_t));
    zi_blocked_rows_free(&models[0]);
    zi_blocked_rows_free(&models[1]);
    zi_team_destroy(&team);
}

static void an_order_in_any_column_is_noticed(void **state)
{
    enum {
        ROWS = 20000,
        RUN = 50
    };
    static double y[ROWS], x[2][ROWS];
    zi_random random;
    zi_random_init(&random, 3, 0);
    for (int pattern = 0; pattern < 4; pattern++) {
        for (int i = 0; i < ROWS; i++) {
            int run = i / RUN;
            const double second[] = {zi_random_normal(&random), i, sin(run * run), i > 0.96 * ROWS};
            y[i] = (double)zi_random_index(&random, 4);
            x[0][i] = zi_random_normal(&random);
            x[1][i] = second[pattern];
        }
        zic_design *design = NULL;
        assert_ok(zic_design_new(ROWS, y, 1, &design, &error));
        assert_ok(zic_design_set_matrix(design, ZIC_PART_ZERO, x[0], 2, 1, ROWS, NULL, &error));
        assert_int_equal(zi_design_looks_sorted(design), pattern > 0);
        zic_design_free(design);
    }
}

TEST_MAIN(TEST(matches_the_formula), TEST(derivatives_match_differences),
          TEST(threads_change_no_bit), TEST(unit_weights_change_no_block),
          TEST(an_order_in_any_column_is_noticed))
