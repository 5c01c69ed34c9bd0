/* Simulation studies: mixed models recover their parameters, and 95% intervals cover them. */
#include "support/panel.h"
#include "support/sample.h"

enum {
    REPLICATES = 400
};

/* `truth` is in the fit's order. Coverage has a standard error of 1.1%. */
static void study(panel_law law, const char *formula, int32_t method, const double *truth,
                  int64_t size)
{
    int covered[MOST_PARAMETERS] = {0}, usable[MOST_PARAMETERS] = {0};
    double sum[MOST_PARAMETERS] = {0}, squares[MOST_PARAMETERS] = {0};
    zic_spec *spec = spec_of(ZIC_FAMILY_NB, law.hurdle ? ZIC_ZEROS_HURDLE : ZIC_ZEROS_INFLATED);
    assert_ok(zic_spec_set_threads(spec, 1, &error));
    for (law.seed = 1; law.seed <= REPLICATES; law.seed++) {
        zic_table *table = panel_new(law);
        zic_design *design = panel_design(table, formula);
        zic_fit *fit = NULL;
        double estimate[MOST_PARAMETERS], lower[MOST_PARAMETERS], upper[MOST_PARAMETERS];
        assert_ok(zic_fit_new(spec, design, &fit, &error));
        /* Laplace gives way to expectation propagation in the samples that would bias it. */
        int32_t used = zic_fit_choice(fit, ZIC_CHOICE_METHOD);
        assert_int_equal(used == ZIC_METHOD_EP ? ZIC_METHOD_LAPLACE : used, method);
        assert_int_not_equal(zic_fit_outcome(fit), ZIC_OUTCOME_NOT_CONVERGED);
        assert_ok(zic_fit_intervals(fit, 0.95, ZIC_SCALE_LINK, estimate, lower, upper,
                                    zic_fit_parameter_count(fit), &error));
        for (int64_t j = 0; j < size; j++) {
            usable[j] += !isnan(lower[j]);
            covered[j] += lower[j] <= truth[j] && truth[j] <= upper[j];
            sum[j] += estimate[j] - truth[j];
            squares[j] += (estimate[j] - truth[j]) * (estimate[j] - truth[j]);
        }
        zic_fit_free(fit);
        zic_design_free(design);
        zic_table_free(table);
    }
    zic_spec_free(spec);
    for (int64_t j = 0; j < size; j++) {
        double coverage = (double)covered[j] / usable[j],
               bias = sum[j] / sqrt(squares[j] * REPLICATES);
        print_message("# %s, parameter %d: coverage %.3f of %d, bias %.2f of the error\n", formula,
                      (int)j, coverage, usable[j], bias);
        assert_true(usable[j] > 0.95 * REPLICATES);
        assert_near(coverage, 0.95, 0.035);
        /* Maximum likelihood shrinks the variance of a zero part. With crossed groups, expectation
         * propagation takes off about a tenth of the error more than quadrature does. */
        assert_near(bias, 0, method == ZIC_METHOD_LAPLACE && j == size - 1 ? 0.45 : 0.3);
    }
}

static void quadrature_covers_with_two_visits(void **state)
{
    study((panel_law){500, 2, 0.7, 1.5, -0.5, 3, .hurdle = true},
          "y ~ x + (1 |p| id) | x + (1 |p| id)", ZIC_METHOD_QUADRATURE,
          (double[]){1, 0.4, -0.8, 0.6, log(3), 0.7, 1.5, -0.5}, 8);
}

static void quadrature_covers_inflated_counts(void **state)
{
    study((panel_law){200, 6, 0.6, 1.2, -0.5, 3}, "y ~ x + (1 |p| id) | x + (1 |p| id)",
          ZIC_METHOD_QUADRATURE, (double[]){1, 0.4, -0.8, 0.6, log(3), 0.6, 1.2, -0.5}, 8);
}

/* The crossed factor has no effect, so its standard deviation comes last and is not judged. */
static void the_default_covers_with_crossed_groups(void **state)
{
    study((panel_law){100, 20, 0.5, 0.8, 0, 3}, "y ~ x + (1 | id) | x + (1 | id) + (1 | side)",
          ZIC_METHOD_LAPLACE, (double[]){1, 0.4, -0.8, 0.6, log(3), 0.5, 0.8}, 7);
}

TEST_MAIN(TEST(quadrature_covers_with_two_visits), TEST(quadrature_covers_inflated_counts),
          TEST(the_default_covers_with_crossed_groups))
