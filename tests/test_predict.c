/* Predictions against sums over the pmf, differences of the parameters and closed forms. */
#include "density/distribution.h"
#include "support/grid.h"
#include "support/sample.h"

#include <stdlib.h>
#include <string.h>

enum {
    ROWS = GRID_NEW_ROWS,
    COMPLETE = ROWS - 1,
    MOST = 8
};

/* The covariate of grid_new_rows. */
static double x_of(int row)
{
    return 0.3 * row - 1;
}

static zic_prediction *applied(const zic_fit *fit, const zic_design *design, int32_t groups)
{
    zic_prediction *prediction = NULL;
    assert_ok(zic_prediction_new(fit, design, NULL, &prediction, &error));
    assert_ok(zic_prediction_set_groups(prediction, groups, &error));
    return prediction;
}

static bool has_heavy_tail(const zi_response_distribution *law)
{
    return law->family >= ZIC_FAMILY_NB_SHANKER && law->family <= ZIC_FAMILY_NB_SUSHILA;
}

/* A quantity of the grid's model without latent terms, from its pmf alone. */
static double by_summing(const zi_kernel *kernel, const double *parameters, double x,
                         int32_t quantity, double at)
{
    double predictors[ZI_PREDICTORS] = {parameters[0] + parameters[1] * x};
    for (int k = 1, j = 2; k < ZI_PREDICTORS; k++)
        predictors[k] = kernel->uses[k] ? parameters[j++] : 0;
    zi_distribution distribution = zi_distribution_at(kernel, predictors, 12);
    static double pmf[100000];
    int count = quantity == ZIC_QUANTITY_MEAN && has_heavy_tail(&kernel->law) ? 100000 : 500;
    zi_distribution_pmf_run(&distribution, count, pmf);
    double mean = 0, square = 0, below = 0, quantile = 0;
    for (int y = 0; y < count; y++) {
        mean += y * pmf[y];
        square += (double)y * y * pmf[y];
        below += quantity == ZIC_QUANTITY_QUANTILE || y <= at ? pmf[y] : 0;
        quantile += below < at;
    }
    /* The rest of a tail that falls as a power. */
    double far = count - 1, power = log(pmf[count - 2] / pmf[count - 1]) / log1p(1 / (far - 1));
    mean += pmf[count - 1] > 1e-30 ? far * far * pmf[count - 1] / (power - 2) : 0;
    const double values[] = {
        [ZIC_QUANTITY_MEAN] = mean,        [ZIC_QUANTITY_VARIANCE] = square - mean * mean,
        [ZIC_QUANTITY_P_ZERO] = pmf[0],    [ZIC_QUANTITY_PROBABILITY] = pmf[(int)at],
        [ZIC_QUANTITY_CUMULATIVE] = below, [ZIC_QUANTITY_QUANTILE] = quantile};
    return values[quantity];
}

static double se_by_differences(const zi_kernel *kernel, const zic_fit *fit, double x,
                                int32_t quantity, double at)
{
    int64_t size = zic_fit_parameter_count(fit);
    double parameters[MOST], gradient[MOST] = {0}, covariance[MOST * MOST], variance = 0;
    assert_ok(zic_fit_covariance(fit, covariance, size * size, &error));
    for (int64_t j = 0; j < size; j++) {
        assert_ok(zic_fit_values(fit, ZIC_VALUES_ESTIMATE, parameters, size, &error));
        parameters[j] += 1e-4;
        gradient[j] = by_summing(kernel, parameters, x, quantity, at) / 2e-4;
        parameters[j] -= 2e-4;
        gradient[j] -= by_summing(kernel, parameters, x, quantity, at) / 2e-4;
    }
    for (int64_t k = 0; k < size * size; k++)
        variance +=
            isnan(covariance[k]) ? 0 : gradient[k / size] * covariance[k] * gradient[k % size];
    return sqrt(variance);
}

static void check_law(const zi_response_distribution *law, const zic_fit *fit,
                      const zic_prediction *prediction)
{
    static const struct {
        int32_t quantity;
        double at;
    } questions[] = {{ZIC_QUANTITY_MEAN},           {ZIC_QUANTITY_VARIANCE},
                     {ZIC_QUANTITY_P_ZERO},         {ZIC_QUANTITY_PROBABILITY, 2},
                     {ZIC_QUANTITY_PROBABILITY, 5}, {ZIC_QUANTITY_CUMULATIVE, 4},
                     {ZIC_QUANTITY_QUANTILE, 0.8}};
    zi_kernel kernel = kernel_of(law, ZI_ISA_BASELINE);
    double parameters[MOST], value[ROWS], se[ROWS];
    assert_ok(
        zic_fit_values(fit, ZIC_VALUES_ESTIMATE, parameters, zic_fit_parameter_count(fit), &error));
    for (size_t q = 0; q < sizeof questions / sizeof *questions; q++) {
        int32_t quantity = questions[q].quantity;
        double at = questions[q].at;
        if (quantity == ZIC_QUANTITY_VARIANCE && has_heavy_tail(law))
            continue;
        assert_ok(
            zic_prediction_values(prediction, quantity, at, value, se, NULL, NULL, ROWS, &error));
        /* The last row lacks x, which the chance of not crossing a hurdle does not need. */
        bool needs_x =
            quantity != ZIC_QUANTITY_P_ZERO || law->zeros != ZIC_ZEROS_HURDLE || law->threshold > 0;
        assert_true(isnan(value[COMPLETE]) == needs_x && isnan(se[COMPLETE]) == needs_x);
        for (int row = 0; row < COMPLETE; row += 6) {
            double expected = by_summing(&kernel, parameters, x_of(row), quantity, at);
            assert_law_near(law, "a value", value[row], expected, 1e-5 * expected);
            if (quantity == ZIC_QUANTITY_QUANTILE)
                continue;
            expected = se_by_differences(&kernel, fit, x_of(row), quantity, at);
            assert_law_near(law, "an error", se[row], expected, 1e-3 * expected + 1e-9);
        }
    }
}

static void every_law_agrees_with_its_pmf(void **state)
{
    grid_case chosen = {.method = ZIC_METHOD_NEWTON};
    for (int index = 0; next_law(&index, &chosen.law);) {
        zic_fit *fit = NULL;
        zic_design *fitted = NULL;
        assert_ok(grid_fit(&chosen, &fitted, &fit, &error));
        zic_design *design = grid_new_rows(fit);
        zic_prediction *prediction = applied(fit, design, ZIC_GROUPS_AUTO);
        check_law(&chosen.law, fit, prediction);
        zic_prediction_free(prediction);

        double terms[GRID_ROWS], sum = 0;
        prediction = applied(fit, fitted, ZIC_GROUPS_AUTO);
        assert_ok(zic_prediction_pointwise_loglik(prediction, terms, GRID_ROWS, &error));
        for (int row = 0; row < GRID_ROWS; row++)
            sum += terms[row];
        assert_law_near(&chosen.law, "the log-likelihood", sum,
                        zic_fit_statistic(fit, ZIC_STATISTIC_LOGLIK), 1e-8);
        zic_prediction_free(prediction);
        zic_design_free(design);
        zic_design_free(fitted);
        zic_fit_free(fit);
    }
}

/* In a Poisson fit of one factor, a level's mean is its average, with variance mean / rows. */
static void a_wide_factor_predicts_its_averages(void **state)
{
    enum {
        LEVELS = 300,
        ALL = 3 * LEVELS
    };
    double level[ALL], y[ALL], mean[ALL], se[ALL];
    for (int row = 0; row < ALL; row++) {
        int visit = row / LEVELS;
        level[row] = row % LEVELS;
        y[row] = row % LEVELS % 7 + visit;
    }
    zic_table *table = NULL;
    zic_design *design = NULL;
    zic_fit *fit = NULL;
    zic_spec *spec = spec_of(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE);
    assert_ok(zic_table_new(ALL, &table, &error));
    assert_ok(zic_table_add_numeric(table, "level", level, ALL, &error));
    assert_ok(zic_table_add_numeric(table, "y", y, ALL, &error));
    assert_ok(zic_design_from_formula(table, "y ~ factor(level)", &design, &error));
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    assert_ok(zic_fit_predict(fit, design, ZIC_QUANTITY_MEAN, mean, se, ALL, &error));
    for (int row = 0; row < ALL; row++) {
        assert_relative(mean[row], row % LEVELS % 7 + 1.0, 1e-6);
        assert_relative(se[row], sqrt((row % LEVELS % 7 + 1) / 3.0), 1e-5);
    }
    zic_fit_free(fit);
    zic_spec_free(spec);
    zic_design_free(design);
    zic_table_free(table);
}

static void wide_factors_in_both_parts_keep_their_covariance(void **state)
{
    enum {
        LEVELS = 20,
        SIZE = 2 * LEVELS + 2,
        ALL = 2000
    };
    static double level[ALL], mean[ALL], se[ALL], b[SIZE], covariance[SIZE * SIZE];
    sample data = sample_new(ALL, INFINITY, 0.4, 2);
    for (int row = 0; row < ALL; row++)
        level[row] = row % LEVELS;
    zic_table *table = NULL;
    zic_design *design = NULL;
    zic_fit *fit = NULL;
    zic_spec *spec = spec_of(ZIC_FAMILY_POISSON, ZIC_ZEROS_INFLATED);
    const double *x = data.x + ALL;
    assert_ok(zic_table_new(ALL, &table, &error));
    assert_ok(zic_table_add_numeric(table, "level", level, ALL, &error));
    assert_ok(zic_table_add_numeric(table, "x", x, ALL, &error));
    assert_ok(zic_table_add_numeric(table, "y", data.y, ALL, &error));
    assert_ok(zic_design_from_formula(table, "y ~ x + factor(level)", &design, &error));
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    assert_ok(zic_fit_values(fit, ZIC_VALUES_ESTIMATE, b, SIZE, &error));
    assert_ok(zic_fit_covariance(fit, covariance, (int64_t)SIZE * SIZE, &error));
    assert_ok(zic_fit_predict(fit, design, ZIC_QUANTITY_MEAN, mean, se, ALL, &error));
    for (int row = 1; row < LEVELS; row++) {
        const int zero = LEVELS + 1, at[] = {0, 1, 1 + row, zero, zero + 1, zero + 1 + row};
        double pi = 1 / (1 + exp(-b[at[3]] - b[at[4]] * x[row] - b[at[5]])), variance = 0;
        const double gradient[] = {1, x[row], 1, -pi, -pi * x[row], -pi};
        for (int k = 0; k < 36; k++)
            variance +=
                gradient[k / 6] * covariance[at[k / 6] * SIZE + at[k % 6]] * gradient[k % 6];
        assert_relative(se[row], mean[row] * sqrt(variance), 1e-10);
    }
    zic_fit_free(fit);
    zic_spec_free(spec);
    zic_design_free(design);
    zic_table_free(table);
    sample_free(&data);
}

/* A hurdle Poisson with correlated intercepts in both parts, against a plain double sum. */
static void the_population_averages_over_correlated_effects(void **state)
{
    static const double parameters[] = {0.8, -0.4, 0.9, 1.3, -0.6};
    const int32_t group = 0;
    int64_t term = 0;
    zic_design *design = NULL;
    zic_prediction *prediction = NULL;
    zic_spec *spec = spec_of(ZIC_FAMILY_POISSON, ZIC_ZEROS_HURDLE);
    assert_ok(zic_design_new(1, NULL, 1, &design, &error));
    assert_ok(zic_design_add_grouping(design, "g", &group, 1, 2, &term, &error));
    assert_ok(zic_design_add_group_effect(design, term, ZIC_PART_COUNT, NULL, NULL, 1, &error));
    assert_ok(zic_design_add_group_effect(design, term, ZIC_PART_ZERO, NULL, NULL, 1, &error));
    assert_ok(zic_prediction_from_parameters(spec, design, parameters, 5, &prediction, &error));
    double mean = 0, square = 0, at_six = 0, up_to_one = 0;
    for (int i = -100; i <= 100; i++)
        for (int j = -100; j <= 100; j++) {
            double a = i / 10.0, b = j / 10.0, mu = exp(0.8 + 0.9 * a);
            double pi = 1 / (1 + exp(0.4 - 1.3 * (-0.6 * a + 0.8 * b)));
            double weight = exp(-(a * a + b * b) / 2) / (200 * M_PI);
            double scale = weight * (1 - pi) / -expm1(-mu);
            mean += scale * mu;
            square += scale * mu * (1 + mu);
            at_six += scale * exp(-mu) * pow(mu, 6) / 720;
            up_to_one += weight * pi + scale * exp(-mu) * mu;
        }
    const double cases[][3] = {{ZIC_QUANTITY_MEAN, 0, mean},
                               {ZIC_QUANTITY_VARIANCE, 0, square - mean * mean},
                               {ZIC_QUANTITY_PROBABILITY, 6, at_six},
                               {ZIC_QUANTITY_CUMULATIVE, 1, up_to_one}};
    for (int k = 0; k < 4; k++) {
        double value = NAN;
        assert_ok(zic_prediction_values(prediction, (int32_t)cases[k][0], cases[k][1], &value, NULL,
                                        NULL, NULL, 1, &error));
        assert_relative(value, cases[k][2], 1e-6);
    }
    zic_prediction_free(prediction);
    zic_design_free(design);
    zic_spec_free(spec);
}

static double population_value(const zic_spec *spec, const zic_design *design,
                               const double *parameters, int32_t quantity)
{
    double values[ROWS];
    zic_prediction *prediction = NULL;
    assert_ok(zic_prediction_from_parameters(spec, design, parameters, 6, &prediction, &error));
    assert_ok(
        zic_prediction_values(prediction, quantity, 2, values, NULL, NULL, NULL, ROWS, &error));
    zic_prediction_free(prediction);
    return values[0];
}

static void a_population_error_counts_the_hyperparameters(void **state)
{
    grid_case chosen = {
        {ZIC_FAMILY_POISSON, ZIC_ZEROS_HURDLE}, grid_term("both parts"), ZIC_METHOD_QUADRATURE};
    zic_fit *fit = NULL;
    assert_ok(grid_fit(&chosen, NULL, &fit, &error));
    assert_int_equal(zic_fit_outcome(fit), ZIC_OUTCOME_CONVERGED);
    zic_spec *spec = spec_of(ZIC_FAMILY_POISSON, ZIC_ZEROS_HURDLE);
    zic_design *design = grid_new_rows(fit);
    zic_prediction *prediction = applied(fit, design, ZIC_GROUPS_POPULATION);
    double parameters[6], gradient[6], covariance[36], se[ROWS];
    assert_ok(zic_fit_covariance(fit, covariance, 36, &error));
    for (int32_t quantity = 0; quantity <= ZIC_QUANTITY_ZERO_PREDICTOR; quantity++) {
        if (quantity == ZIC_QUANTITY_QUANTILE)
            continue;
        double variance = 0;
        for (int j = 0; j < 6; j++) {
            assert_ok(zic_fit_values(fit, ZIC_VALUES_ESTIMATE, parameters, 6, &error));
            parameters[j] += 1e-3;
            gradient[j] = population_value(spec, design, parameters, quantity) / 2e-3;
            parameters[j] -= 2e-3;
            gradient[j] -= population_value(spec, design, parameters, quantity) / 2e-3;
        }
        for (int k = 0; k < 36; k++)
            variance += gradient[k / 6] * covariance[k] * gradient[k % 6];
        assert_ok(
            zic_prediction_values(prediction, quantity, 2, NULL, se, NULL, NULL, ROWS, &error));
        assert_near(se[0], sqrt(variance), 1e-3 * se[0] + 1e-9);
    }
    zic_prediction_free(prediction);
    zic_design_free(design);
    zic_spec_free(spec);
    zic_fit_free(fit);
}

/* E[Y] = exp(a + b x + sd^2 / 2) at each draw. */
static void a_posterior_averages_over_its_draws(void **state)
{
    enum {
        DRAWS = 40
    };
    grid_case chosen = {{ZIC_FAMILY_POISSON}, grid_term("intercepts"), ZIC_METHOD_NUTS};
    zic_fit *fit = NULL;
    assert_ok(grid_fit(&chosen, NULL, &fit, &error));
    double draws[3][DRAWS], mean[ROWS], se[ROWS], sum = 0, squares = 0;
    for (int j = 0; j < 3; j++)
        assert_ok(zic_fit_draws(fit, j, draws[j], DRAWS, &error));
    for (int d = 0; d < DRAWS; d++) {
        double value = exp(draws[0][d] + draws[1][d] * x_of(2) + draws[2][d] * draws[2][d] / 2);
        sum += value;
        squares += value * value;
    }
    zic_design *design = grid_new_rows(fit);
    zic_prediction *prediction = applied(fit, design, ZIC_GROUPS_POPULATION);
    assert_ok(zic_prediction_values(prediction, ZIC_QUANTITY_MEAN, 0, mean, se, NULL, NULL, ROWS,
                                    &error));
    assert_relative(mean[2], sum / DRAWS, 1e-4);
    assert_relative(se[2], sqrt((squares - sum * sum / DRAWS) / (DRAWS - 1)), 1e-3);
    zic_prediction_free(prediction);
    zic_design_free(design);
    zic_fit_free(fit);
}

static int32_t cancel(void *payload, const char *stage, double fraction)
{
    return 1;
}

enum {
    MANY = 20001
};

typedef struct {
    double mean[MANY], se[MANY], counts[MANY], residuals[MANY], average[ZIC_ESTIMATE_LENGTH];
} outputs;

static void compute(const zic_fit *fit, const zic_design *design, const zic_spec *spec,
                    outputs *out)
{
    zic_prediction *prediction = NULL;
    assert_ok(zic_prediction_new(fit, design, spec, &prediction, &error));
    assert_ok(zic_prediction_values(prediction, ZIC_QUANTITY_MEAN, 0, out->mean, out->se, NULL,
                                    NULL, MANY, &error));
    assert_ok(zic_prediction_simulate(prediction, 3, 1, out->counts, MANY, &error));
    assert_ok(
        zic_prediction_residuals(prediction, ZIC_RESIDUAL_QUANTILE, out->residuals, MANY, &error));
    assert_ok(zic_prediction_average(prediction, ZIC_QUANTITY_P_ZERO, 0, out->average,
                                     ZIC_ESTIMATE_LENGTH, &error));
    zic_prediction_free(prediction);
}

static void threads_change_nothing_and_work_can_be_cancelled(void **state)
{
    sample data = sample_new(MANY, 2, 0.3, 1);
    data.x[MANY + 17] = NAN;
    zic_design *design = sample_design(&data, 3, 4, 1);
    zic_spec *spec = spec_of(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED);
    zic_fit *fit = NULL;
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    outputs *found = calloc(2, sizeof *found);
    for (int k = 0; k < 2; k++) {
        assert_ok(zic_spec_set_threads(spec, 1 + 2 * k, &error));
        compute(fit, design, spec, &found[k]);
    }
    assert_memory_equal(&found[0], &found[1], sizeof *found);
    assert_true(isnan(found->mean[17]) && isnan(found->counts[17]) && isnan(found->residuals[17]));
    double sum = 0, squares = 0;
    for (int row = 18; row < MANY; row++) {
        sum += found->residuals[row];
        squares += found->residuals[row] * found->residuals[row];
    }
    assert_near(sum / MANY, 0, 0.03);
    assert_near(squares / MANY, 1, 0.04);

    zic_prediction *prediction = NULL;
    double(*check)[ZIC_FEATURE_LENGTH] = (void *)found->mean;
    assert_ok(zic_spec_set_progress(spec, cancel, NULL, &error));
    assert_ok(zic_prediction_new(fit, design, spec, &prediction, &error));
    assert_fails(zic_prediction_check(prediction, 100000, check[0], check[1], check[2], check[3],
                                      ZIC_FEATURE_LENGTH, &error),
                 ZIC_ERROR_CANCELLED, "cancel");
    zic_prediction_free(prediction);
    free(found);
    zic_fit_free(fit);
    zic_spec_free(spec);
    zic_design_free(design);
    sample_free(&data);
}

static void a_design_must_suit_the_fit(void **state)
{
    sample data = sample_new(100, 2, 0.3, 1);
    zic_design *design = sample_design(&data, 3, 1, 1), *narrow = sample_design(&data, 2, 1, 1);
    zic_design *plain = sample_design(&data, 3, 1, 1);
    zic_spec *spec = spec_of(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE);
    zic_fit *fit = NULL;
    double values[100];
    assert_ok(zic_design_set_offset(design, ZIC_PART_COUNT, data.x + 300, 1, &error));
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    assert_fails(zic_fit_predict(fit, narrow, ZIC_QUANTITY_MEAN, values, NULL, 100, &error),
                 ZIC_ERROR_DATA, "has 2 columns");
    assert_fails(zic_fit_predict(fit, plain, ZIC_QUANTITY_MEAN, values, NULL, 100, &error),
                 ZIC_ERROR_DATA, "offset");
    assert_fails(zic_fit_predict(fit, design, ZIC_QUANTITY_MEAN, values, NULL, 99, &error),
                 ZIC_ERROR_ARGUMENT, "must be 100");
    assert_fails(
        zic_fit_predict(fit, design, ZIC_QUANTITY_ZERO_PREDICTOR, values, NULL, 100, &error),
        ZIC_ERROR_UNSUPPORTED, "no zero part");
    zic_fit_free(fit);
    zic_spec_free(spec);
    zic_design_free(plain);
    zic_design_free(narrow);
    zic_design_free(design);
    sample_free(&data);
}

TEST_MAIN(TEST(every_law_agrees_with_its_pmf),
          TEST(wide_factors_in_both_parts_keep_their_covariance),
          TEST(a_wide_factor_predicts_its_averages),
          TEST(the_population_averages_over_correlated_effects),
          TEST(a_population_error_counts_the_hyperparameters),
          TEST(a_posterior_averages_over_its_draws),
          TEST(threads_change_nothing_and_work_can_be_cancelled), TEST(a_design_must_suit_the_fit))
