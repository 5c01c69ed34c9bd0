/* Block-wise probabilities, quantiles, residuals and draws against each row's own distribution. */
#include "density/distribution.h"
#include "density/test_tails.h"
#include "support/laws.h"
#include "support/sample.h"

#include <gsl/gsl_sort_double.h>

enum {
    ROWS = 300,
    CELLS = 12,
    REPLICATES = 40
};

/* Offsets give each row its predictors, over ranges in which every shortcut gives way. */
typedef struct {
    zi_kernel kernel;
    double offsets[3][ROWS], trials[ROWS], y[ROWS];
    zi_distribution rows[ROWS];
    zic_design *design;
    zic_prediction *prediction;
} scene;

static void draw_rows(scene *self, bool same_dispersion)
{
    zi_random random;
    zi_random_init(&random, 3, 0);
    for (int row = 0; row < ROWS; row++) {
        double predictors[ZI_PREDICTORS] = {
            1 + 3 * zi_random_normal(&random), -1 + 2 * zi_random_normal(&random),
            same_dispersion ? 0.5 : 2 + 3 * zi_random_normal(&random)};
        for (int k = 0; k < 3; k++)
            self->offsets[k][row] = predictors[k];
        self->trials[row] = 5 + row % 30;
        self->rows[row] = zi_distribution_at(&self->kernel, predictors, self->trials[row]);
        /* Every tenth count is far out in the upper tail. */
        self->y[row] = row % 10
                           ? zi_distribution_draw(&self->rows[row], &random)
                           : fmin(zi_distribution_quantile(&self->rows[row], 1e-12, true), 1e9);
    }
}

static void scene_start(scene *self, const zi_response_distribution *law, bool same_dispersion)
{
    static const double zeros[ZI_PREDICTORS];
    self->kernel = kernel_of(law, ZI_ISA_BASELINE);
    draw_rows(self, same_dispersion);
    zic_spec *spec = spec_of(law->family, law->zeros);
    assert_ok(zic_spec_set_threshold(spec, law->threshold, &error));
    assert_ok(zic_design_new(ROWS, self->y, 1, &self->design, &error));
    int64_t count = self->kernel.uses[ZI_SHAPE];
    for (int32_t part = 0; part < 3; part++)
        if (self->kernel.uses[part]) {
            assert_ok(zic_design_set_offset(self->design, part, self->offsets[part], 1, &error));
            count++;
        }
    if (self->kernel.family->needs_trials)
        assert_ok(zic_design_set_trials(self->design, self->trials, 1, &error));
    assert_ok(zic_prediction_from_parameters(spec, self->design, zeros, count, &self->prediction,
                                             &error));
    zic_spec_free(spec);
}

static void check_tails(const scene *self)
{
    static const double counts[] = {0, 1, 7, 200, 300},
                        probabilities[] = {0.01, 0.3, 0.5, 0.9, 0.99999};
    const zi_response_distribution *law = &self->kernel.law;
    double values[ROWS];
    assert_ok(zic_prediction_values(self->prediction, ZIC_QUANTITY_VARIANCE, 0, values, NULL, NULL,
                                    NULL, ROWS, &error));
    for (int row = 0; row < ROWS; row++) {
        double expected = zi_distribution_moments(&self->rows[row]).variance;
        assert_law_near(law, "a variance", values[row], expected,
                        isinf(expected) ? 0 : 1e-9 * expected);
    }
    for (int k = 0; k < 5; k++) {
        assert_ok(zic_prediction_values(self->prediction, ZIC_QUANTITY_CUMULATIVE, counts[k],
                                        values, NULL, NULL, NULL, ROWS, &error));
        for (int row = 0; row < ROWS; row++) {
            double expected = zi_distribution_tails(&self->rows[row], counts[k]).lower;
            assert_law_near(law, "P(Y <= y)", values[row], expected, 1e-10 * expected);
        }
        assert_ok(zic_prediction_values(self->prediction, ZIC_QUANTITY_QUANTILE, probabilities[k],
                                        values, NULL, NULL, NULL, ROWS, &error));
        for (int row = 0; row < ROWS; row++)
            assert_law_near(law, "a quantile", values[row],
                            zi_distribution_quantile(&self->rows[row], probabilities[k], false), 0);
    }
}

/* A residual's tail probability lies between those on either side of its count. */
static void check_residuals(const scene *self)
{
    double residuals[ROWS];
    assert_ok(
        zic_prediction_residuals(self->prediction, ZIC_RESIDUAL_QUANTILE, residuals, ROWS, &error));
    for (int row = 0; row < ROWS; row++) {
        zi_tails before = zi_distribution_tails(&self->rows[row], self->y[row] - 1);
        zi_tails after = zi_distribution_tails(&self->rows[row], self->y[row]);
        double least = residuals[row] > 0 ? after.upper : before.lower;
        double most = residuals[row] > 0 ? before.upper : after.lower;
        assert_law_near(&self->kernel.law, "a residual's tail",
                        zi_normal_tail(fabs(residuals[row])), (least + most) / 2,
                        (most - least) / 2 + 1e-5 * most);
    }
}

static void check_frequencies(const scene *self)
{
    static double counts[REPLICATES * ROWS];
    double observed[CELLS], expected[CELLS], drawn[CELLS] = {0};
    assert_ok(zic_prediction_frequencies(self->prediction, observed, expected, CELLS, &error));
    assert_ok(zic_prediction_simulate(self->prediction, 0, REPLICATES, counts,
                                      (int64_t)REPLICATES * ROWS, &error));
    for (int k = 0; k < REPLICATES * ROWS; k++)
        drawn[(int)fmin(counts[k], CELLS - 1)]++;
    for (int y = 0; y < CELLS; y++) {
        double sum = 0;
        for (int row = 0; row < ROWS; row++)
            sum += y < CELLS - 1 ? exp(zi_distribution_log_pmf(&self->rows[row], y))
                                 : zi_distribution_tails(&self->rows[row], y - 1).upper;
        assert_law_near(&self->kernel.law, "an expected frequency", expected[y], sum, 1e-8);
        assert_law_near(&self->kernel.law, "a simulated frequency", drawn[y], REPLICATES * sum,
                        4.5 * sqrt(REPLICATES * sum));
    }
}

static void blocks_agree_with_single_rows(void **state)
{
    static scene self;
    zi_response_distribution law;
    for (int index = 0; next_law(&index, &law);)
        for (int same_dispersion = 0; same_dispersion < 2; same_dispersion++) {
            scene_start(&self, &law, same_dispersion);
            check_tails(&self);
            check_residuals(&self);
            check_frequencies(&self);
            zic_prediction_free(self.prediction);
            zic_design_free(self.design);
        }
}

/* With given parameters and no covariates, the test is Pearson's own, on cells less one. */
static void the_plain_test_of_fit_is_a_special_case(void **state)
{
    static const double y[] = {0, 1, 2, 3, 7}, weights[] = {42, 30, 20, 6, 2}, log_mean = 0;
    zic_design *design = NULL;
    zic_prediction *prediction = NULL;
    zic_goodness *test = NULL;
    zic_spec *spec = spec_of(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE);
    assert_ok(zic_design_new(5, y, 1, &design, &error));
    assert_ok(zic_design_set_weights(design, ZIC_WEIGHTS_FREQUENCY, weights, 1, &error));
    assert_ok(zic_prediction_from_parameters(spec, design, &log_mean, 1, &prediction, &error));
    assert_ok(zic_goodness_new(prediction, 5, &test, &error));
    double e = 100 * exp(-1), rest = 100 - 2.5 * e;
    double statistic =
        (pow(42 - e, 2) + pow(30 - e, 2) + 2 * pow(20 - e / 2, 2)) / e + pow(8 - rest, 2) / rest;
    assert_int_equal(zic_goodness_cell_count(test), 4);
    assert_relative(zic_goodness_statistic(test, ZIC_GOODNESS_STATISTIC), statistic, 1e-10);
    assert_near(zic_goodness_statistic(test, ZIC_GOODNESS_DF), 3, 1e-9);
    assert_relative(zic_goodness_statistic(test, ZIC_GOODNESS_P),
                    erfc(sqrt(statistic / 2)) + sqrt(2 * statistic / M_PI) * exp(-statistic / 2),
                    1e-8);
    zic_goodness_free(test);
    zic_prediction_free(prediction);
    zic_design_free(design);
    zic_spec_free(spec);
}

/* The share of samples of standard normals that lie wholly within the plot's envelope. */
static double envelope_coverage(int rows)
{
    enum {
        SAMPLES = 4000,
        MOST_ROWS = 200
    };
    sample data = sample_new(rows, 2, 0.2, 1);
    zic_design *design = sample_design(&data, 1, 1, 1);
    zic_spec *spec = spec_of(ZIC_FAMILY_NB, ZIC_ZEROS_NONE);
    zic_fit *fit = NULL;
    zic_prediction *prediction = NULL;
    zic_result *plot = NULL;
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    assert_ok(zic_prediction_new(fit, design, NULL, &prediction, &error));
    assert_ok(zic_prediction_quantile_plot(prediction, &plot, &error));
    assert_int_equal(zic_result_row_count(plot), rows);
    const double *lower = zic_result_numbers(plot, zic_result_find(plot, "lower"));
    const double *upper = zic_result_numbers(plot, zic_result_find(plot, "upper"));
    zi_random random;
    zi_random_init(&random, 1, 0);
    double covered = 0, z[MOST_ROWS];
    for (int s = 0; s < SAMPLES; s++) {
        bool within = true;
        for (int i = 0; i < rows; i++)
            z[i] = zi_random_normal(&random);
        gsl_sort(z, 1, (size_t)rows);
        for (int i = 0; i < rows; i++)
            within &= z[i] > lower[i] && z[i] < upper[i];
        covered += within;
    }
    zic_result_free(plot);
    zic_prediction_free(prediction);
    zic_fit_free(fit);
    zic_spec_free(spec);
    zic_design_free(design);
    sample_free(&data);
    return covered / SAMPLES;
}

static void the_envelope_holds_all_points_in_most_samples(void **state)
{
    assert_near(envelope_coverage(15), 0.95, 0.02);
    assert_near(envelope_coverage(60), 0.95, 0.02);
    assert_near(envelope_coverage(200), 0.95, 0.02);
}

TEST_MAIN(TEST(blocks_agree_with_single_rows), TEST(the_plain_test_of_fit_is_a_special_case),
          TEST(the_envelope_holds_all_points_in_most_samples))
