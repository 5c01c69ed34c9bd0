/* Mixed models through the public interface. */
#include "result/fitted_latent.h"
#include "support/panel.h"
#include "support/sample.h"

#include <stdlib.h>

static const panel_law usual = {60, 6, 0.6, 1.2, -0.5, 3, 3};
static const char *const correlated = "y ~ x + (1 |p| id) | x + (1 |p| id)";

static zic_spec *spec_with(int32_t zeros, int32_t method, int32_t nodes)
{
    zic_spec *spec = spec_of(ZIC_FAMILY_NB, zeros);
    assert_ok(zic_spec_set_method(spec, method, &error));
    assert_ok(zic_spec_set_nodes(spec, nodes, &error));
    return spec;
}

/* Frees the spec. */
static zic_fit *fit_of(zic_spec *spec, const zic_design *design)
{
    zic_fit *fit = NULL;
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    zic_spec_free(spec);
    return fit;
}

static estimates inflated(const zic_table *table, const char *formula, int32_t method,
                          int32_t nodes)
{
    return estimate_with(spec_with(ZIC_ZEROS_INFLATED, method, nodes),
                         panel_design(table, formula));
}

/* In the first `count` parameters, to within `share` of a standard error. */
static void assert_same(estimates a, estimates b, int64_t count, double share)
{
    assert_near(a.loglik, b.loglik, share);
    for (int64_t j = 0; j < count; j++) {
        assert_near(a.estimate[j], b.estimate[j], share * b.se[j]);
        assert_near(a.se[j], b.se[j], share * b.se[j]);
    }
}

static void arrays_give_the_fit_of_the_formula(void **state)
{
    zic_table *table = panel_new(usual);
    enum {
        ROWS = 360
    };
    double matrix[ROWS][2];
    int32_t groups[ROWS];
    for (int i = 0; i < ROWS; i++) {
        matrix[i][0] = 1;
        matrix[i][1] = panel_column(table, PANEL_X)[i];
        groups[i] = 2 * (usual.groups - i / usual.visits); /* reversed, with unused levels */
    }
    zic_design *design = NULL;
    int64_t term;
    assert_ok(zic_design_new(ROWS, panel_column(table, PANEL_Y), 1, &design, &error));
    assert_ok(
        zic_design_add_grouping(design, "id", groups, 1, 2 * usual.groups + 1, &term, &error));
    for (int32_t part = ZIC_PART_COUNT; part <= ZIC_PART_ZERO; part++) {
        assert_ok(zic_design_set_matrix(design, part, matrix[0], 2, 2, 1, NULL, &error));
        assert_ok(zic_design_add_group_effect(design, term, part, NULL, NULL, 1, &error));
    }
    assert_same(estimate(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, design),
                inflated(table, correlated, ZIC_METHOD_AUTO, 0), 8, 1e-3);
    zic_table_free(table);
}

static void the_default_method_follows_the_terms(void **state)
{
    static const struct {
        const char *formula;
        int32_t method;
        const char *refusal;
    } cases[] = {
        {"y ~ x + (1 + x || id) | (1 | id)", ZIC_METHOD_QUADRATURE},
        {"y ~ x + (1 + x | id) | (1 + x | id)", ZIC_METHOD_LAPLACE},
        {"y ~ x + (1 | id) | (1 | side)", ZIC_METHOD_LAPLACE, "one grouping factor"},
        {"y ~ x + (1 | region/id)", ZIC_METHOD_LAPLACE, "one grouping factor"},
        {"y ~ x + (x + weight + trials || id) | (x + weight || id)", ZIC_METHOD_LAPLACE,
         "up to 6 effects"},
    };
    zic_table *table = panel_new((panel_law){20, 8, 0.6, 0.5, 0, 3, 1});
    for (int64_t k = 0; k < ZI_LENGTH(cases); k++) {
        zic_design *design = panel_design(table, cases[k].formula);
        zic_fit *fit = fit_of(spec_of(ZIC_FAMILY_NB, ZIC_ZEROS_HURDLE), design), *refused = NULL;
        assert_int_equal(zic_fit_choice(fit, ZIC_CHOICE_METHOD), cases[k].method);
        assert_int_equal(zic_fit_quadrature_nodes(fit) > 1,
                         cases[k].method == ZIC_METHOD_QUADRATURE);
        zic_spec *spec = spec_with(ZIC_ZEROS_HURDLE, ZIC_METHOD_QUADRATURE, 99);
        assert_fails(zic_fit_new(spec, design, &refused, &error),
                     cases[k].refusal ? ZIC_ERROR_UNSUPPORTED : ZIC_ERROR_ARGUMENT,
                     cases[k].refusal ? cases[k].refusal : "nodes are too many");
        zic_spec_free(spec);
        zic_fit_free(fit);
        zic_design_free(design);
    }
    zic_table_free(table);
}

static void nodes_rise_until_the_fit_is_that_of_many(void **state)
{
    zic_table *table = panel_new((panel_law){300, 2, 0.8, 1.6, -0.5, 3, 2});
    estimates many = inflated(table, correlated, ZIC_METHOD_QUADRATURE, 27),
              laplace = inflated(table, correlated, ZIC_METHOD_LAPLACE, 0);
    assert_same(inflated(table, correlated, ZIC_METHOD_AUTO, 0), many, 8, 0.02);
    assert_true(fabs(laplace.loglik - many.loglik) > 0.5);
    assert_true(inflated(table, correlated, ZIC_METHOD_QUADRATURE, 1).loglik == laplace.loglik);
    zic_table_free(table);
}

/* Every group holds the same rows, so no variance can help. */
static void a_zero_variance_gives_the_model_without_it(void **state)
{
    zic_table *table = panel_new(usual);
    enum {
        ROWS = 360,
        COPIES = 4
    };
    double columns[3][COPIES * ROWS];
    for (int i = 0; i < COPIES * ROWS; i++) {
        div_t place = div(i, ROWS);
        columns[0][i] = panel_column(table, PANEL_Y)[place.rem];
        columns[1][i] = panel_column(table, PANEL_X)[place.rem];
        columns[2][i] = place.quot;
    }
    zic_table_free(table);
    assert_ok(zic_table_new(ZI_LENGTH(columns[0]), &table, &error));
    for (int k = 0; k < 3; k++)
        assert_ok(zic_table_add_numeric(table, (const char *[]){"y", "x", "id"}[k], columns[k],
                                        ZI_LENGTH(columns[0]), &error));
    estimates plain = inflated(table, "y ~ x | x", ZIC_METHOD_AUTO, 0);
    for (int32_t method = ZIC_METHOD_QUADRATURE; method <= ZIC_METHOD_LAPLACE; method++) {
        estimates mixed = inflated(table, correlated, method, 0);
        assert_int_equal(mixed.outcome, ZIC_OUTCOME_BOUNDARY);
        assert_same(mixed, plain, plain.size, 1e-3);
        for (int64_t j = plain.size; j < mixed.size; j++)
            assert_true(mixed.flags[j] == ZIC_FLAG_BOUNDARY && mixed.estimate[j] == 0);
        assert_non_null(strstr(mixed.notes, "`sd(id: zero (Intercept))` is 0"));
    }
    zic_table_free(table);
}

static void a_perfect_correlation_is_a_boundary(void **state)
{
    int perfect = 0;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        zic_table *table = panel_new((panel_law){40, 8, 0.7, 1, -1, 3, seed, true});
        estimates found =
            estimate(ZIC_FAMILY_NB, ZIC_ZEROS_HURDLE, panel_design(table, correlated));
        bool flagged = found.flags[7] == ZIC_FLAG_BOUNDARY;
        assert_int_equal(found.outcome, flagged ? ZIC_OUTCOME_BOUNDARY : ZIC_OUTCOME_CONVERGED);
        assert_int_equal(flagged, found.estimate[7] < -1 + 1e-9);
        assert_int_equal(flagged, strstr(found.notes, "a multiple of the other") != NULL);
        assert_near(found.estimate[5], 0.7, 4 * found.se[5]);
        assert_near(found.estimate[6], 1, 4 * found.se[6]);
        perfect += flagged;
        zic_table_free(table);
    }
    assert_in_range(perfect, 2, 9);
}

/* With two visits and large means, many groups have two modes. The Laplace approximation sees one,
 * so it is biased, but it must not run to a singular determinant. */
static void unstable_zeros_leave_the_fit_well_defined(void **state)
{
    int clipped = 0;
    for (uint64_t seed = 1; seed <= 4; seed++) {
        zic_table *table = panel_new((panel_law){200, 2, 1.5, 0, 0, 50, seed});
        estimates exact = inflated(table, "y ~ x + (1 | id) | x", ZIC_METHOD_QUADRATURE, 0),
                  laplace = inflated(table, "y ~ x + (1 | id) | x", ZIC_METHOD_LAPLACE, 0);
        assert_int_not_equal(exact.outcome, ZIC_OUTCOME_NOT_CONVERGED);
        assert_int_not_equal(laplace.outcome, ZIC_OUTCOME_NOT_CONVERGED);
        assert_true(laplace.loglik < exact.loglik && laplace.loglik > 1.02 * exact.loglik);
        assert_near(laplace.estimate[0], exact.estimate[0], 0.5);
        assert_near(laplace.estimate[5], exact.estimate[5], 0.3);
        clipped += strstr(laplace.notes, "unstable") != NULL;
        zic_table_free(table);
    }
    assert_true(clipped > 0);
}

static void units_of_a_slope_do_not_matter(void **state)
{
    zic_table *table = panel_new((panel_law){60, 10, 0.6, 0, 0, 3, 5});
    estimates plain = inflated(table, "y ~ 1 + (1 + x | id) | x", ZIC_METHOD_AUTO, 0),
              scaled = inflated(table, "y ~ 1 + (1 + I(x * 1e6) | id) | x", ZIC_METHOD_AUTO, 0);
    scaled.estimate[5] *= 1e6;
    scaled.se[5] *= 1e6;
    assert_same(scaled, plain, 6, 1e-3);
    zic_table_free(table);
}

static void the_origin_of_a_slope_does_not_matter(void **state)
{
    zic_table *table = panel_new((panel_law){60, 10, 0.6, 0, 0, 3, 5});
    const char *formulas[] = {"y ~ 1 + (1 + x | id) | x", "y ~ 1 + (1 + I(x + 2000) | id) | x"};
    double b[2][7], u[2][120], se[2][120], loglik[2], mean[2][600];
    for (int k = 0; k < 2; k++) {
        zic_design *design = panel_design(table, formulas[k]);
        zic_fit *fit = fit_of(spec_of(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED), design);
        assert_int_not_equal(zic_fit_outcome(fit), ZIC_OUTCOME_NOT_CONVERGED);
        loglik[k] = zic_fit_statistic(fit, ZIC_STATISTIC_LOGLIK);
        assert_ok(zic_fit_values(fit, ZIC_VALUES_ESTIMATE, b[k], 7, &error));
        assert_ok(zic_fit_effects(fit, u[k], se[k], 120, &error));
        assert_ok(zic_fit_predict(fit, design, ZIC_QUANTITY_MEAN, mean[k], NULL, 600, &error));
        zic_fit_free(fit);
        zic_design_free(design);
    }
    assert_near(loglik[1], loglik[0], 1e-6);
    double shift = 2000 * b[0][5];
    assert_relative(b[1][4],
                    sqrt(b[0][4] * b[0][4] - 2 * b[0][6] * b[0][4] * shift + shift * shift), 1e-5);
    assert_near(u[1][0], u[0][0] - 2000 * u[0][1], 1e-3);
    assert_near(u[1][1], u[0][1], 1e-6);
    assert_near(se[1][0], 2000 * se[0][1], se[0][0]);
    assert_relative(mean[1][599], mean[0][599], 1e-6);
    zic_table_free(table);
}

static void frequency_weights_are_repeated_rows(void **state)
{
    zic_table *table = panel_new(usual), *repeated = NULL;
    enum {
        ROWS = 720
    };
    assert_ok(zic_table_new(ROWS, &repeated, &error));
    for (int column = PANEL_Y; column <= PANEL_ID; column++) {
        double values[ROWS];
        for (int i = 0, row = 0; i < ROWS; row++)
            for (int copy = 0; copy < panel_column(table, PANEL_WEIGHT)[row]; copy++)
                values[i++] = panel_column(table, column)[row];
        assert_ok(zic_table_add_numeric(repeated, zic_table_column_name(table, column), values,
                                        ROWS, &error));
    }
    for (int32_t method = ZIC_METHOD_QUADRATURE; method <= ZIC_METHOD_LAPLACE; method++) {
        zic_design *design = panel_design(table, correlated);
        assert_ok(zic_design_set_weights(design, ZIC_WEIGHTS_FREQUENCY,
                                         panel_column(table, PANEL_WEIGHT), 1, &error));
        assert_same(estimate_with(spec_with(ZIC_ZEROS_INFLATED, method, 0), design),
                    inflated(repeated, correlated, method, 0), 8, 1e-3);
    }
    zic_table_free(repeated);
    zic_table_free(table);
}

static void threads_change_no_bit(void **state)
{
    zic_table *table = panel_new((panel_law){1000, 5, 0.5, 0.7, 0, 3, 1});
    estimates found[2];
    for (int k = 0; k < 2; k++) {
        zic_spec *spec = spec_with(ZIC_ZEROS_INFLATED, ZIC_METHOD_QUADRATURE, 4);
        assert_ok(zic_spec_set_threads(spec, 1 + 3 * k, &error));
        found[k] = estimate_with(spec, panel_design(table, correlated));
    }
    assert_same(found[0], found[1], 8, 0);
    zic_table_free(table);
}

static void groups_share_out_the_likelihood(void **state)
{
    static const struct {
        const char *formula;
        int64_t count;
    } cases[] = {{"y ~ x + (1 | id) | x + (1 | id)", 60},
                 {"y ~ x + (1 | region/id) | x + (1 | id)", 12},
                 {"y ~ x + (1 | id) + (1 | side)", 1}};
    zic_table *table = panel_new(usual);
    for (int64_t k = 0; k < ZI_LENGTH(cases); k++) {
        zic_design *design = panel_design(table, cases[k].formula);
        zic_fit *fit = fit_of(spec_of(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED), design);
        zi_pool pool = {0};
        zi_team team;
        zi_team_init(&team, 1, NULL, NULL);
        zi_group_logliks groups;
        assert_ok(zi_fit_group_logliks(fit, design, true, &team, &pool, &groups, &error));
        assert_int_equal(groups.count, cases[k].count);
        assert_int_equal(groups.of_row[359], cases[k].count - 1);
        double total = 0, score = 0, squares = 0;
        for (int64_t g = 0; g < groups.count; g++) {
            total += groups.loglik[g];
            score += groups.scores[g];
            squares += groups.scores[g] * groups.scores[g];
        }
        assert_near(total, zic_fit_statistic(fit, ZIC_STATISTIC_LOGLIK), 1e-5);
        assert_near(score, 0, 1e-3);
        /* The information equality, along a direction whose information is 1. */
        assert_near(squares, groups.count > 1, 0.7);
        zi_team_destroy(&team);
        zi_pool_free(&pool);
        zic_fit_free(fit);
        zic_design_free(design);
    }
    zic_table_free(table);
}

/* For a Poisson intercept the mode solves sum(y - mu) = u / sd^2, with curvature sum(mu) + 1 /
 * sd^2. */
static void modes_solve_their_equation(void **state)
{
    zic_table *table = panel_new(usual);
    zic_design *design = panel_design(table, "y ~ 1 + (1 | id)");
    zic_fit *fit = fit_of(spec_of(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE), design);
    double b[2], u[60], se[60];
    assert_ok(zic_fit_values(fit, ZIC_VALUES_ESTIMATE, b, 2, &error));
    assert_fails(zic_fit_effects(fit, u, se, 59, &error), ZIC_ERROR_ARGUMENT, "must be 60");
    assert_ok(zic_fit_effects(fit, u, se, 60, &error));
    for (int g = 0; g < usual.groups; g++) {
        double sum = 0, mean = usual.visits * exp(b[0] + u[g]), precision = 1 / (b[1] * b[1]);
        for (int i = g * usual.visits; i < (g + 1) * usual.visits; i++)
            sum += panel_column(table, PANEL_Y)[i];
        assert_near(sum - mean, u[g] * precision, 1e-5);
        assert_true(se[g] > 1 / sqrt(mean + precision) && se[g] < b[1]);
    }
    assert_string_equal(zic_fit_effect_label(fit, 59, ZIC_EFFECT_LEVEL), "59");
    assert_string_equal(zic_fit_effect_label(fit, 0, ZIC_EFFECT_NAME), "(Intercept)");
    assert_int_equal(zic_fit_effect_part(fit, 0), ZIC_PART_COUNT);
    assert_null(zic_fit_effect_label(fit, 60, ZIC_EFFECT_TERM));
    zic_fit_free(fit);
    zic_design_free(design);
    zic_table_free(table);
}

TEST_MAIN(TEST(arrays_give_the_fit_of_the_formula), TEST(the_default_method_follows_the_terms),
          TEST(nodes_rise_until_the_fit_is_that_of_many),
          TEST(a_zero_variance_gives_the_model_without_it),
          TEST(a_perfect_correlation_is_a_boundary),
          TEST(unstable_zeros_leave_the_fit_well_defined), TEST(units_of_a_slope_do_not_matter),
          TEST(the_origin_of_a_slope_does_not_matter), TEST(frequency_weights_are_repeated_rows),
          TEST(threads_change_no_bit), TEST(groups_share_out_the_likelihood),
          TEST(modes_solve_their_equation))
