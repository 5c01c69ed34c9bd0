/* The families without closed forms, and those of amounts, with every latent term and method. */
#include "data/design.h"
#include "support/grid.h"

#include <stdio.h>
#include <stdlib.h>

static double average(const double *x, int power)
{
    double sum = 0;
    for (int i = 0; i < GRID_ROWS; i++)
        sum += pow(x[i], power) / GRID_ROWS;
    return sum;
}

static void check_saved(const zic_fit *fit, const zic_design *design, const double *means)
{
    int64_t size = 0;
    assert_ok(zic_fit_to_json(fit, NULL, 0, &size, &error));
    char *text = malloc((size_t)size);
    zic_fit *loaded = NULL;
    double again[GRID_ROWS];
    assert_ok(zic_fit_to_json(fit, text, size, &size, &error));
    assert_ok(zic_fit_from_json(text, size - 1, &loaded, &error));
    assert_ok(zic_fit_predict(loaded, design, ZIC_QUANTITY_MEAN, again, NULL, GRID_ROWS, &error));
    assert_memory_equal(again, means, sizeof again);
    zic_fit_free(loaded);
    free(text);
}

/* The average prediction is within three of the data's standard errors, and quantile residuals have
 * a root mean square near 1. */
static void check_case(const grid_case *chosen)
{
    const zi_response_distribution *law = &chosen->law;
    zic_design *design = NULL;
    zic_fit *fit = NULL;
    zic_prediction *prediction = NULL;
    double means[GRID_ROWS], residuals[GRID_ROWS];
    char what[96];
    snprintf(what, sizeof what, "with %s by %s", grid_term_name(chosen->term),
             zic_choice_name(ZIC_CHOICE_METHOD, chosen->method));
    assert_ok(grid_fit(chosen, &design, &fit, &error));
    /* INLA may say that its approximation fails. With its usual effort it must then hand over. */
    if (chosen->method == ZIC_METHOD_INLA && zic_fit_outcome(fit) == ZIC_OUTCOME_NOT_CONVERGED) {
        zic_fit_free(fit);
        grid_case thorough = *chosen;
        thorough.thorough = true;
        assert_ok(grid_fit(&thorough, NULL, &fit, &error));
    }
    /* The grid's chains are too short to pass their diagnostics. */
    if (zic_fit_choice(fit, ZIC_CHOICE_METHOD) != ZIC_METHOD_NUTS)
        assert_law_near(law, what, zic_fit_outcome(fit) == ZIC_OUTCOME_NOT_CONVERGED, false, 0);
    assert_ok(zic_fit_predict(fit, design, ZIC_QUANTITY_MEAN, means, NULL, GRID_ROWS, &error));
    double mean = average(design->response.data, 1),
           variance = average(design->response.data, 2) - mean * mean;
    assert_law_near(law, what, average(means, 1), mean, 3 * sqrt(variance / GRID_ROWS));
    assert_ok(zic_prediction_new(fit, design, NULL, &prediction, &error));
    assert_ok(
        zic_prediction_residuals(prediction, ZIC_RESIDUAL_QUANTILE, residuals, GRID_ROWS, &error));
    assert_law_near(law, what, sqrt(average(residuals, 2)), 1, 0.2);
    check_saved(fit, design, means);
    zic_prediction_free(prediction);
    zic_fit_free(fit);
    zic_design_free(design);
}

static bool is_mixture(const zi_response_distribution *law)
{
    return law->family == ZIC_FAMILY_NB_GE || law->family == ZIC_FAMILY_NB_CRACK;
}

static void every_law_works_without_latent_terms(void **state)
{
    grid_case chosen = {0};
    for (int index = 0; next_any_law(&index, &chosen.law);) {
        chosen.method = 1 + index % (is_mixture(&chosen.law) ? ZIC_METHOD_EM : GRID_METHODS);
        if (!is_closed_form(&chosen.law))
            check_case(&chosen);
    }
}

/* The laws take turns. The mixtures cost a hundred times more, and have a test of their own. */
static void every_term_works_with_every_method(void **state)
{
    grid_case chosen = {0};
    int index = 0;
    for (chosen.term = 1; chosen.term < grid_term_count(); chosen.term++)
        for (chosen.method = grid_term_has_one_factor(chosen.term) ? ZIC_METHOD_QUADRATURE
                                                                   : ZIC_METHOD_LAPLACE;
             chosen.method <= GRID_METHODS; chosen.method++) {
            do
                index = next_any_law(&index, &chosen.law) ? index : 0;
            while (index == 0 || is_closed_form(&chosen.law) || is_mixture(&chosen.law));
            check_case(&chosen);
        }
}

static void the_mixtures_work_with_groups(void **state)
{
    for (int32_t method = ZIC_METHOD_QUADRATURE; method <= ZIC_METHOD_LAPLACE; method++)
        check_case(&(grid_case){
            .law = {method % 2 ? ZIC_FAMILY_NB_GE : ZIC_FAMILY_NB_CRACK, ZIC_ZEROS_HURDLE},
            .term = grid_term("intercepts"),
            .method = method});
}

static double multiplier_p(int32_t family)
{
    zic_design *design = NULL;
    zic_fit *fit = NULL;
    zic_tests *tests = NULL;
    const grid_case chosen = {
        .law = {family}, .term = grid_term("crossed"), .method = ZIC_METHOD_LAPLACE};
    assert_ok(grid_fit(&chosen, &design, &fit, &error));
    assert_ok(
        zic_fit_test_distribution(fit, design, NULL, ZIC_CHECK_OVERDISPERSION, &tests, &error));
    double p = zic_tests_value(tests, 0, ZIC_TEST_P);
    zic_tests_free(tests);
    zic_fit_free(fit);
    zic_design_free(design);
    return p;
}

static void the_mixed_multiplier_test_finds_only_overdispersion(void **state)
{
    assert_true(multiplier_p(ZIC_FAMILY_POISSON) > 0.01);
    assert_true(multiplier_p(ZIC_FAMILY_NB) <= 0.01);
}

TEST_MAIN(TEST(the_mixed_multiplier_test_finds_only_overdispersion),
          TEST(every_law_works_without_latent_terms), TEST(every_term_works_with_every_method),
          TEST(the_mixtures_work_with_groups))
