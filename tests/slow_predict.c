/* Intervals of predictions cover, and tests of fit reject, at their nominal rates. */
#include "base/random.h"
#include "support/sample.h"

#include <stdbool.h>
#include <stdio.h>

enum {
    ROWS = 1200,
    GROUPS = 100,
    QUANTITIES = ZIC_QUANTITY_CUMULATIVE + 1
};

typedef struct {
    zic_table *table;
    zic_design *design;
    zic_spec *spec;
    zic_prediction *truth;
    const char *formula;
    double x[ROWS], g[ROWS];
} study;

static zic_table *covariates(const study *self)
{
    zic_table *table = NULL;
    assert_ok(zic_table_new(ROWS, &table, &error));
    assert_ok(zic_table_add_numeric(table, "x", self->x, ROWS, &error));
    assert_ok(zic_table_add_numeric(table, "g", self->g, ROWS, &error));
    return table;
}

static void study_start(study *self, int groups, int32_t family, int32_t zeros, const char *formula,
                        const double *parameters, int64_t count)
{
    *self = (study){.spec = spec_of(family, zeros), .formula = formula};
    zi_random random;
    zi_random_init(&random, 1, 0);
    for (int row = 0; row < ROWS; row++) {
        self->x[row] = zi_random_normal(&random);
        self->g[row] = row % groups;
    }
    self->x[0] = 0.5;
    self->table = covariates(self);
    assert_ok(zic_table_add_numeric(self->table, "y", self->g, ROWS, &error));
    assert_ok(zic_spec_set_threads(self->spec, 1, &error));
    assert_ok(zic_design_from_formula(self->table, formula, &self->design, &error));
    assert_ok(zic_prediction_from_parameters(self->spec, self->design, parameters, count,
                                             &self->truth, &error));
}

static void study_end(study *self)
{
    zic_prediction_free(self->truth);
    zic_design_free(self->design);
    zic_spec_free(self->spec);
    zic_table_free(self->table);
}

typedef struct {
    zic_design *design, *first_row;
    zic_fit *fit;
    zic_prediction *prediction;
} replicate;

static zic_design *first_row_of(const study *self, const zic_fit *fit)
{
    zic_table *table = NULL;
    zic_design *design = NULL;
    assert_ok(zic_table_new(1, &table, &error));
    assert_ok(zic_table_add_numeric(table, "x", self->x, 1, &error));
    assert_ok(zic_table_add_numeric(table, "g", self->g, 1, &error));
    assert_ok(zic_design_from_fit(table, fit, &design, &error));
    zic_table_free(table);
    return design;
}

static replicate refit(const study *self, int64_t number)
{
    double y[ROWS];
    replicate made = {0};
    zic_table *table = covariates(self);
    assert_ok(zic_prediction_simulate(self->truth, number, 1, y, ROWS, &error));
    assert_ok(zic_table_add_numeric(table, "y", y, ROWS, &error));
    assert_ok(zic_design_from_formula(table, self->formula, &made.design, &error));
    assert_ok(zic_fit_new(self->spec, made.design, &made.fit, &error));
    assert_ok(zic_prediction_new(made.fit, made.design, NULL, &made.prediction, &error));
    made.first_row = first_row_of(self, made.fit);
    zic_table_free(table);
    return made;
}

static void replicate_free(replicate *made)
{
    zic_prediction_free(made->prediction);
    zic_fit_free(made->fit);
    zic_design_free(made->first_row);
    zic_design_free(made->design);
}

static bool covers(const replicate *made, int32_t quantity, double truth)
{
    double lower = NAN, upper = NAN;
    zic_prediction *prediction = NULL;
    assert_ok(zic_prediction_new(made->fit, made->first_row, NULL, &prediction, &error));
    assert_ok(zic_prediction_set_groups(prediction, ZIC_GROUPS_POPULATION, &error));
    assert_ok(
        zic_prediction_values(prediction, quantity, 3, NULL, NULL, &lower, &upper, 1, &error));
    zic_prediction_free(prediction);
    return lower <= truth && truth <= upper;
}

/* The average slope of the mean in x, with its interval. */
static void find_slope(const zic_prediction *prediction, double *numbers)
{
    zic_margins *margins = NULL;
    assert_ok(zic_margins_new(prediction, "x", ZIC_QUANTITY_MEAN, 0, &margins, &error));
    for (int32_t k = 0; k < ZIC_ESTIMATE_LENGTH; k++)
        numbers[k] = zic_margins_value(margins, 0, k);
    zic_margins_free(margins);
}

static bool goodness_rejects(const zic_prediction *prediction)
{
    zic_goodness *test = NULL;
    assert_ok(zic_goodness_new(prediction, 5, &test, &error));
    double p = zic_goodness_statistic(test, ZIC_GOODNESS_P);
    zic_goodness_free(test);
    assert_true(p >= 0 && p <= 1);
    return p < 0.05;
}

/* Within 3.5 standard errors of the nominal rate. */
static void assert_rate(const char *what, int hits, int replicates, double nominal)
{
    printf("# %s: %.3f of %d\n", what, (double)hits / replicates, replicates);
    assert_near((double)hits / replicates, nominal, 3.5 * sqrt(0.05 * 0.95 / replicates));
}

/* Returns how many tests of fit rejected. */
static int check_coverage(study *self, int replicates)
{
    static const char *const names[QUANTITIES] = {"mean", "count mean",    "variance",
                                                  "P(0)", "P(structural)", "P(structural | 0)",
                                                  "P(3)", "P(at most 3)"};
    double truth[QUANTITIES][ROWS], true_slope[ZIC_ESTIMATE_LENGTH], slope[ZIC_ESTIMATE_LENGTH];
    int hits[QUANTITIES] = {0}, slope_hits = 0, rejections = 0;
    for (int32_t q = 0; q < QUANTITIES; q++)
        assert_ok(
            zic_prediction_values(self->truth, q, 3, truth[q], NULL, NULL, NULL, ROWS, &error));
    find_slope(self->truth, true_slope);
    for (int r = 0; r < replicates; r++) {
        replicate made = refit(self, r);
        for (int32_t q = 0; q < QUANTITIES; q++)
            hits[q] += covers(&made, q, truth[q][0]);
        find_slope(made.prediction, slope);
        slope_hits += slope[ZIC_ESTIMATE_LOWER] <= true_slope[ZIC_ESTIMATE_VALUE] &&
                      true_slope[ZIC_ESTIMATE_VALUE] <= slope[ZIC_ESTIMATE_UPPER];
        rejections += goodness_rejects(made.prediction);
        replicate_free(&made);
    }
    for (int32_t q = 0; q < QUANTITIES; q++)
        if (truth[q][0] != 1) /* as it is for a hurdle's zeros, with no uncertainty */
            assert_rate(names[q], hits[q], replicates, 0.95);
    assert_rate("average slope", slope_hits, replicates, 0.95);
    study_end(self);
    return rejections;
}

static void inflated_negative_binomial(void **state)
{
    study self;
    study_start(&self, GROUPS, ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, "y ~ x | x",
                (const double[]){1.4, 0.4, -0.7, 0.5, 1}, 5);
    assert_rate("test of fit", check_coverage(&self, 1500), 1500, 0.05);
}

static void poisson_hurdle(void **state)
{
    study self;
    study_start(&self, GROUPS, ZIC_FAMILY_POISSON, ZIC_ZEROS_HURDLE, "y ~ x | x",
                (const double[]){0.6, 0.5, 0.2, -0.5}, 4);
    assert_rate("test of fit", check_coverage(&self, 1500), 1500, 0.05);
}

static void population_of_groups(void **state)
{
    study self;
    study_start(&self, GROUPS, ZIC_FAMILY_POISSON, ZIC_ZEROS_INFLATED, "y ~ x + (1 | g) | 1",
                (const double[]){1, 0.3, -0.8, 0.5}, 4);
    int rejections = check_coverage(&self, 400);
    printf("# test of fit, which errs on the safe side: %d of 400\n", rejections);
    assert_true(rejections <= 20);
}

/* Few large groups make the frequencies vary most, and many small ones shrink the effects most. */
static int rejections_in_groups(int groups, int32_t fitted_zeros, int replicates)
{
    study self;
    int rejections = 0;
    study_start(&self, groups, ZIC_FAMILY_POISSON, ZIC_ZEROS_INFLATED, "y ~ x + (1 | g) | 1",
                (const double[]){1, 0.3, -1.5, 0.7}, 4);
    zic_spec_free(self.spec);
    self.spec = spec_of(ZIC_FAMILY_POISSON, fitted_zeros);
    self.formula = fitted_zeros == ZIC_ZEROS_NONE ? "y ~ x + (1 | g)" : self.formula;
    for (int r = 0; r < replicates; r++) {
        replicate made = refit(&self, r);
        rejections += goodness_rejects(made.prediction);
        replicate_free(&made);
    }
    printf("# %d groups, %s model: %d of %d rejected\n", groups,
           fitted_zeros == ZIC_ZEROS_NONE ? "wrong" : "true", rejections, replicates);
    study_end(&self);
    return rejections;
}

static void a_mixed_test_of_fit_is_safe_and_has_power(void **state)
{
    for (int groups = 12; groups <= 300; groups *= 25) {
        assert_in_range(rejections_in_groups(groups, ZIC_ZEROS_INFLATED, 200), 0, 15);
        assert_in_range(rejections_in_groups(groups, ZIC_ZEROS_NONE, 40), 20, 40);
    }
}

TEST_MAIN(TEST(a_mixed_test_of_fit_is_safe_and_has_power), TEST(inflated_negative_binomial),
          TEST(poisson_hurdle), TEST(population_of_groups))
