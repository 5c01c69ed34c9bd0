/* The search for a maximum: classic test functions, and a catalogue of hard fits whose maxima and
 * numbers of evaluations are frozen. */
#include "optimise/newton.h"
#include "optimise/secant.h"
#include "support/sample.h"

#include <stdio.h>

/* Minus the sum of squared residuals, with the Jacobian by rows. */
typedef struct {
    int size, count;
    double start[4], solution[4];
    int64_t evaluations;
    void (*residuals)(const double *x, double *r, double (*jacobian)[4]);
} least_squares;

static void rosenbrock(const double *x, double *r, double (*j)[4])
{
    r[0] = 10 * (x[1] - x[0] * x[0]);
    r[1] = 1 - x[0];
    j[0][0] = -20 * x[0];
    j[0][1] = 10;
    j[1][0] = -1;
}

static void beale(const double *x, double *r, double (*j)[4])
{
    const double y[] = {1.5, 2.25, 2.625};
    for (int i = 0; i < 3; i++) {
        r[i] = y[i] - x[0] * (1 - pow(x[1], i + 1));
        j[i][0] = pow(x[1], i + 1) - 1;
        j[i][1] = x[0] * (i + 1) * pow(x[1], i);
    }
}

/* Its Hessian is singular at the solution. */
static void powell(const double *x, double *r, double (*j)[4])
{
    double a = x[1] - 2 * x[2], b = x[0] - x[3];
    r[0] = x[0] + 10 * x[1];
    r[1] = sqrt(5) * (x[2] - x[3]);
    r[2] = a * a;
    r[3] = sqrt(10) * b * b;
    j[0][0] = 1;
    j[0][1] = 10;
    j[1][3] = -(j[1][2] = sqrt(5));
    j[2][2] = -2 * (j[2][1] = 2 * a);
    j[3][3] = -(j[3][0] = 2 * sqrt(10) * b);
}

/* The information is Gauss and Newton's, which is rough away from the solution. */
static zic_status evaluate_squares(void *context, const double *x, int want, zi_derivatives *result,
                                   zic_error **error)
{
    const least_squares *problem = context;
    double r[4], j[4][4] = {0};
    problem->residuals(x, r, j);
    result->value = 0;
    zi_fill(result->gradient, 0, want >= ZI_WANT_GRADIENT ? problem->size : 0);
    if (want >= ZI_WANT_INFORMATION)
        zi_information_clear(&result->information);
    for (int i = 0; i < problem->count; i++) {
        result->value -= r[i] * r[i];
        for (int a = 0; want >= ZI_WANT_GRADIENT && a < problem->size; a++) {
            result->gradient[a] -= 2 * r[i] * j[i][a];
            for (int b = 0; want >= ZI_WANT_INFORMATION && b < problem->size; b++)
                result->information.values[a * problem->size + b] += 2 * j[i][a] * j[i][b];
        }
    }
    return ZIC_OK;
}

/* Problems 1, 5 and 13 of More, Garbow and Hillstrom (1981). */
static void solves_classic_problems(void **state)
{
    least_squares problems[] = {{2, 2, {-1.2, 1}, {1, 1}, 50, rosenbrock},
                                {2, 3, {1, 1}, {3, 0.5}, 30, beale},
                                {4, 4, {3, -1, 0, 1}, {0, 0, 0, 0}, 60, powell}};
    for (least_squares *problem = problems; problem < problems + ZI_LENGTH(problems); problem++)
        for (int way = 0; way < 3; way++) {
            zi_pool pool = {0};
            zi_search search;
            zi_search_init(&search, &pool, problem->size, NULL);
            zi_copy(search.x, problem->start, problem->size);
            zi_objective objective = {problem->size, NULL, way == 1 ? 4 : 1, problem,
                                      evaluate_squares};
            assert_ok(way == 2 ? zi_secant_climb(&search, &objective, 1e-13, &error)
                               : zi_newton(&search, &objective, (zi_newton_options){0}, &error));
            assert_true(search.converged);
            assert_near(search.at.value, 0, 1e-9);
            for (int a = 0; a < problem->size; a++)
                assert_near(search.x[a], problem->solution[a], 2e-3);
            assert_in_range(search.evaluations, 2, problem->evaluations);
            zi_pool_free(&pool);
        }
}

/* -exp(-x0) - (x1 - 1)^2 / 2, whose maximum is a limit. */
static zic_status evaluate_tail(void *context, const double *x, int want, zi_derivatives *result,
                                zic_error **error)
{
    result->value = -exp(-x[0]) - (x[1] - 1) * (x[1] - 1) / 2;
    if (want >= ZI_WANT_GRADIENT)
        zi_copy(result->gradient, (double[]){exp(-x[0]), 1 - x[1]}, 2);
    if (want >= ZI_WANT_INFORMATION)
        zi_copy(result->information.values, (double[]){exp(-x[0]), 0, 0, 1}, 4);
    *(bool *)context = x[0] > 100;
    return ZIC_OK;
}

/* Plain Newton steps would take one evaluation for each unit of x0. */
static void reaches_a_limit_in_a_few_steps(void **state)
{
    zi_pool pool = {0};
    zi_search search;
    bool too_far = false;
    zi_search_init(&search, &pool, 2, NULL);
    zi_objective objective = {2, NULL, 1, &too_far, evaluate_tail, &too_far};
    assert_ok(zi_newton(&search, &objective, (zi_newton_options){0}, &error));
    assert_true(search.converged && search.x[0] > 25);
    assert_near(search.x[1], 1, 1e-8);
    assert_in_range(search.evaluations, 2, 12);
    search.x[0] = 101;
    assert_ok(zi_newton(&search, &objective, (zi_newton_options){0}, &error));
    assert_false(search.converged);
    zi_pool_free(&pool);
}

enum {
    FILE_NAME,
    SAMPLE,
    FAMILY,
    ZEROS,
    FORMULA,
    PEER,
    MAXIMUM,
    EVALUATIONS
};

static const char *cell(const zic_table *table, int64_t column, int64_t row)
{
    static char text[256];
    assert_ok(zic_table_cell(table, column, row, text, sizeof text, NULL, &error));
    return text;
}

static double number(const zic_table *table, int64_t column, int64_t row)
{
    const double *values = NULL;
    assert_ok(zic_table_numbers(table, column, &values, &error));
    return values[row];
}

/* The rows of other samples in the same file get a weight of 0. */
static zic_fit *fit_entry(const zic_table *catalogue, int64_t entry)
{
    static double chosen[4096];
    char path[1024];
    zic_table *table = NULL;
    zic_formula *formula = NULL;
    zic_design *design = NULL;
    zic_fit *fit = NULL;
    int32_t family, zeros;
    (void)snprintf(path, sizeof path, SOURCE_PATH("%s"), cell(catalogue, FILE_NAME, entry));
    assert_ok(zic_table_read_csv(path, NULL, &table, &error));
    assert_ok(zic_formula_new(cell(catalogue, FORMULA, entry), &formula, &error));
    if (number(catalogue, SAMPLE, entry) > 0) {
        assert_true(zic_table_row_count(table) <= ZI_LENGTH(chosen));
        for (int64_t i = 0; i < zic_table_row_count(table); i++)
            chosen[i] = number(table, 0, i) == number(catalogue, SAMPLE, entry);
        assert_ok(
            zic_table_add_numeric(table, "chosen", chosen, zic_table_row_count(table), &error));
        assert_ok(zic_formula_set_weights(formula, ZIC_WEIGHTS_FREQUENCY, "chosen", &error));
    }
    assert_ok(zic_design_from_table(table, formula, &design, &error));
    assert_ok(zic_choice_parse(ZIC_CHOICE_FAMILY, cell(catalogue, FAMILY, entry), &family, &error));
    assert_ok(zic_choice_parse(ZIC_CHOICE_ZEROS, cell(catalogue, ZEROS, entry), &zeros, &error));
    zic_spec *spec = textbook_spec(family, zeros);
    assert_ok(zic_spec_set_method(spec, ZIC_METHOD_LAPLACE, &error));
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    zic_spec_free(spec);
    zic_design_free(design);
    zic_formula_free(formula);
    zic_table_free(table);
    return fit;
}

/* `peer` is the better of pscl's and glmmTMB's maxima (references/search.R), and `maximum` that of
 * release 1.0.0. One count of evaluations moves with the processor's rounding; their sum hardly. */
static void keeps_the_catalogues_maxima_and_costs(void **state)
{
    zic_table *catalogue = NULL;
    assert_ok(
        zic_table_read_csv(SOURCE_PATH("tests/data/search-maxima.csv"), NULL, &catalogue, &error));
    double spent = 0, frozen = 0;
    for (int64_t entry = 0; entry < zic_table_row_count(catalogue); entry++) {
        zic_fit *fit = fit_entry(catalogue, entry);
        double loglik = zic_fit_statistic(fit, ZIC_STATISTIC_LOGLIK);
        double evaluations = zic_fit_statistic(fit, ZIC_STATISTIC_EVALUATIONS);
        double best = fmax(number(catalogue, PEER, entry), number(catalogue, MAXIMUM, entry));
        if (zic_fit_outcome(fit) == ZIC_OUTCOME_NOT_CONVERGED || !(loglik > best - 1e-3) ||
            evaluations > 2 * number(catalogue, EVALUATIONS, entry))
            fail_msg("entry %d reached %.5f of %.5f in %.0f evaluations", (int)entry + 1, loglik,
                     best, evaluations);
        spent += evaluations;
        frozen += number(catalogue, EVALUATIONS, entry);
        zic_fit_free(fit);
    }
    assert_relative(spent, frozen, 0.1);
    zic_table_free(catalogue);
}

static void takes_a_start_a_tolerance_and_a_limit(void **state)
{
    sample data = sample_new(600, 2, 0.35, 3);
    zic_design *design = sample_design(&data, 3, 4, 1);
    zic_spec *spec = textbook_spec(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED);
    zic_fit *cold = NULL, *fit = NULL;
    double start[8];
    assert_ok(zic_fit_new(spec, design, &cold, &error));
    assert_ok(zic_fit_values(cold, ZIC_VALUES_ESTIMATE, start, 8, &error));
    double iterations = zic_fit_statistic(cold, ZIC_STATISTIC_ITERATIONS);
    assert_ok(zic_fit_new_from(spec, design, start, 8, &fit, &error));
    assert_true(iterations > 2 && zic_fit_statistic(fit, ZIC_STATISTIC_ITERATIONS) == 0);
    zic_fit_free(fit);
    assert_fails(zic_fit_new_from(spec, design, start, 7, &fit, &error), ZIC_ERROR_ARGUMENT,
                 "8 coefficients");

    assert_ok(zic_spec_set_tolerance(spec, 0.05, &error));
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    assert_true(zic_fit_statistic(fit, ZIC_STATISTIC_ITERATIONS) < iterations);
    assert_near(zic_fit_statistic(fit, ZIC_STATISTIC_LOGLIK),
                zic_fit_statistic(cold, ZIC_STATISTIC_LOGLIK), 1e-4);
    zic_fit_free(fit);

    assert_ok(zic_spec_set_iteration_limit(spec, 1, &error));
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    assert_int_equal(zic_fit_outcome(fit), ZIC_OUTCOME_NOT_CONVERGED);
    assert_int_equal(zic_fit_choice(fit, ZIC_CHOICE_STOP), ZIC_STOP_ITERATION_LIMIT);
    assert_int_equal(zic_fit_note_code(fit, 0), ZIC_NOTE_NOT_CONVERGED);
    zic_fit_free(fit);
    zic_fit_free(cold);
    zic_spec_free(spec);
    zic_design_free(design);
    sample_free(&data);
}

/* For Poisson counts a row's score is x (y - mu). */
static void gives_each_rows_score(void **state)
{
    enum {
        ROWS = 300
    };
    static double scores[3 * ROWS];
    sample data = sample_new(ROWS, INFINITY, 0.2, 5);
    zic_design *design = sample_design(&data, 3, 1, 1);
    zic_spec *spec = spec_of(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE);
    zic_fit *fit = NULL;
    double b[3];
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    assert_ok(zic_fit_values(fit, ZIC_VALUES_ESTIMATE, b, 3, &error));
    assert_ok(zic_fit_scores(fit, design, NULL, scores, ZI_LENGTH(scores), &error));
    for (int i = 0; i < ROWS; i++) {
        double mu = exp(b[0] + b[1] * data.x[ROWS + i] + b[2] * data.x[2 * ROWS + i]);
        for (int j = 0; j < 3; j++)
            assert_near(scores[j * ROWS + i], data.x[j * ROWS + i] * (data.y[i] - mu), 1e-9);
    }
    zic_fit_free(fit);
    zic_spec_free(spec);
    zic_design_free(design);
    sample_free(&data);
}

TEST_MAIN(TEST(solves_classic_problems), TEST(reaches_a_limit_in_a_few_steps),
          TEST(keeps_the_catalogues_maxima_and_costs), TEST(takes_a_start_a_tolerance_and_a_limit),
          TEST(gives_each_rows_score))
