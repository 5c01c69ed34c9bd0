/* A scorer against the predictions for a table, and the marking of bad rows. Data are simulated. */
#include "support/grid.h"
#include "support/tables.h"

#include "base/random.h"
#include "base/text.h"
#include "predict/inputs.h"

#include <stdio.h>

enum {
    NUMBERS = ZIC_ESTIMATE_UPPER + 1,
    MOST_VARIABLES = 12,
    FITTED_ROWS = 400,
    NEW_ROWS = 24
};

static double at_for(int32_t quantity)
{
    return quantity == ZIC_QUANTITY_QUANTILE ? 0.8 : 2;
}

static zic_status score_row(zic_scorer *scorer, const zic_table *table, int64_t row,
                            int32_t quantity, double *result, int64_t length, zic_error **error)
{
    double numbers[MOST_VARIABLES];
    const char *labels[MOST_VARIABLES];
    int64_t count = zic_scorer_variable_count(scorer);
    for (int64_t k = 0; k < count; k++) {
        const zi_column *column = zi_table_lookup(table, zic_scorer_variable_name(scorer, k));
        const zi_levels *levels = column ? &column->levels : NULL;
        numbers[k] = column && column->numbers ? column->numbers[row] : NAN;
        labels[k] = levels && levels->codes && levels->codes[row] >= 0
                        ? levels->labels[levels->codes[row]]
                        : NULL;
    }
    return zic_scorer_score(scorer, numbers, labels, count, quantity, at_for(quantity), result,
                            length, error);
}

static zic_status predict_row(const zic_fit *fit, const zic_table *table, int64_t row,
                              int32_t groups, int32_t quantity, double *result, int64_t length)
{
    zi_pool pool = {0};
    zic_table *alone = NULL;
    zic_design *design = NULL;
    zic_prediction *prediction = NULL;
    assert_ok(zi_scratch_table(&pool, 1, &alone, &error));
    for (int64_t j = 0; j < table->column_count; j++)
        assert_ok(
            zi_table_append(alone, zi_column_gather(&table->columns[j], &row, 1, &pool), &error));
    zic_status status = zic_design_from_fit(alone, fit, &design, NULL);
    if (status == ZIC_OK)
        status = zic_prediction_new(fit, design, NULL, &prediction, NULL);
    if (status == ZIC_OK) {
        assert_ok(zic_prediction_set_groups(prediction, groups, &error));
        status = zic_prediction_values(
            prediction, quantity, at_for(quantity), result, length > 1 ? result + 1 : NULL,
            length > 2 ? result + 2 : NULL, length > 2 ? result + 3 : NULL, 1, NULL);
    }
    zic_prediction_free(prediction);
    zic_design_free(design);
    zi_pool_free(&pool);
    return status;
}

/* Gives each row a random quantity, length and treatment of groups, `rounds` times over. Returns
 * how many of the rows had a value. */
static int64_t compare(const char *name, const zic_fit *fit, const zic_table *table, int rounds)
{
    zic_scorer *scorer = NULL;
    zi_random random;
    int64_t valued = 0;
    zi_random_init(&random, zi_mix_bits(strlen(name)), 0);
    assert_ok(zic_scorer_new(fit, &scorer, &error));
    for (int round = 0; round < rounds; round++) {
        int32_t groups = round % 2 ? (int32_t)zi_random_index(&random, ZIC_GROUPS_TYPICAL) + 1 : 0;
        assert_ok(zic_scorer_set_groups(scorer, groups, &error));
        for (int64_t row = 0; row < table->rows; row++) {
            int32_t quantity =
                round == 0
                    ? 0
                    : (int32_t)zi_random_index(&random, ZIC_QUANTITY_DISPERSION_PREDICTOR + 1);
            int64_t length = round == 0 ? NUMBERS : 1 << zi_random_index(&random, 3);
            double scored[NUMBERS], predicted[NUMBERS];
            zic_status status = predict_row(fit, table, row, groups, quantity, predicted, length);
            if ((score_row(scorer, table, row, quantity, scored, length, NULL) == ZIC_OK) !=
                (status == ZIC_OK))
                fail_msg("%s, row %d, quantity %d: not status %d", name, (int)row, quantity,
                         status);
            for (int64_t k = 0; status == ZIC_OK && k < length; k++)
                if (!(scored[k] == predicted[k] || (isnan(scored[k]) && isnan(predicted[k])) ||
                      fabs(scored[k] - predicted[k]) <= 1e-7 * fabs(predicted[k]) + 1e-12))
                    fail_msg("%s, row %d, groups %d, quantity %d, number %d: %.12g, not %.12g",
                             name, (int)row, groups, quantity, (int)k, scored[k], predicted[k]);
            valued += round == 0 && status == ZIC_OK && isfinite(scored[0]);
        }
    }
    zic_scorer_free(scorer);
    return valued;
}

static void compare_case(grid_case chosen)
{
    zic_fit *fit = NULL;
    zic_table *rows = grid_new_table();
    assert_ok(grid_fit(&chosen, NULL, &fit, &error));
    assert_true(compare(grid_term_name(chosen.term), fit, rows, 4) >= GRID_NEW_ROWS / 2);
    zic_fit_free(fit);
    zic_table_free(rows);
}

static void test_every_latent_term(void **state)
{
    for (int term = 0; term < grid_term_count(); term++)
        compare_case((grid_case){
            {ZIC_FAMILY_POISSON, term % 2 ? ZIC_ZEROS_INFLATED : ZIC_ZEROS_HURDLE}, term});
}

static void test_posteriors(void **state)
{
    static const char *const terms[] = {"none", "slopes", "trend and groups"};
    for (int k = 0; k < ZI_LENGTH(terms); k++) {
        compare_case((grid_case){{ZIC_FAMILY_POISSON}, grid_term(terms[k]), ZIC_METHOD_INLA});
        compare_case((grid_case){{ZIC_FAMILY_POISSON}, grid_term(terms[k]), ZIC_METHOD_NUTS});
    }
}

static void test_every_family(void **state)
{
    for (int32_t family = 0; zi_family_find(family, ZI_ISA_BASELINE); family++) {
        if (zi_family_find(family, ZI_ISA_BASELINE)->quasi)
            continue;
        bool amounts = zic_family_response(family) == ZIC_RESPONSE_AMOUNTS;
        compare_case((grid_case){{family, amounts ? ZIC_ZEROS_HURDLE : ZIC_ZEROS_NONE}});
    }
}

/* New rows have some gaps, unseen levels, and numbers beyond the fitted ones. */
static zic_table *simulate(int64_t rows, bool fresh)
{
    zi_random random;
    zi_text csv = {0};
    zi_random_init(&random, 7, fresh);
    zi_text_add(&csv, "x,w,f,code,g,h,day,flag,n,y,other\n");
    for (int64_t i = 0; i < rows; i++) {
        int f = (int)zi_random_index(&random, 3 + (fresh && i % 8 == 0));
        int g = (int)zi_random_index(&random, fresh ? 24 : 20),
            h = (int)zi_random_index(&random, 4);
        double x = zi_random_normal(&random) * (fresh ? 1.5 : 1),
               w = 1 + 3 * zi_random_uniform(&random);
        double mean = exp(0.8 + 0.3 * x + 0.2 * f + 0.5 * sin(g) + 0.3 * cos(3 * h + g));
        double y =
            zi_random_uniform(&random) < 0.25 ? 0 : floor(mean * 2 * zi_random_uniform(&random));
        zi_text_add(&csv, fresh && i % 11 == 5 ? "," : "%.3f,", x);
        zi_text_add(&csv, "%.3f,%c,0%d,", w, 'a' + f, 1 + h % 3);
        zi_text_add(&csv, fresh && i % 7 == 3 ? "," : "%d,", g);
        zi_text_add(&csv, "k:%d,2020-03-%02d,%s,30,%g,%d\n", h,
                    1 + (int)zi_random_index(&random, fresh ? 12 : 10), i % 3 ? "TRUE" : "FALSE",
                    fmin(y, 30), (int)zi_random_index(&random, 4));
    }
    zic_table *table = table_from_text(csv.data);
    zi_text_free(&csv);
    return table;
}

static zic_fit *fit_formula(const char *formula, int32_t family, int32_t zeros)
{
    zic_table *table = simulate(FITTED_ROWS, false);
    zic_design *design = NULL;
    zic_spec *spec = NULL;
    zic_fit *fit = NULL;
    assert_ok(zic_spec_new(family, zeros, &spec, &error));
    assert_ok(zic_spec_set_threads(spec, 1, &error));
    assert_ok(zic_design_from_formula(table, formula, &design, &error));
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    zic_spec_free(spec);
    zic_design_free(design);
    zic_table_free(table);
    return fit;
}

static void test_formulas(void **state)
{
    static const struct {
        const char *formula;
        int32_t zeros, family;
    } cases[] = {
        {"y ~ 1"},
        {"y ~ x * f + log(w) + I(x^2 / w - 1) | f + factor(code)", ZIC_ZEROS_INFLATED},
        {"y ~ x + offset(log(w)) + offset(x / 10)", ZIC_ZEROS_HURDLE},
        {"y ~ 0 + f:h + poly(x, 3) + poly(w, 2, raw = TRUE):f + flag"},
        {"y ~ ns(x, 3) + bs(w, df = 5) + scale(other) + I(pi * (x - mean(x)) * w)"},
        {"y ~ cut(x, 3) + cut(w, c(0, 2, Inf)):x + C(f, sum) + ordered(other)"},
        {"y ~ ifelse(x > 0, w, 2) + I(f == \"b\") + I(code %in% c(1, 3)) + I(x < -1 | w > 3)"},
        {"y ~ log(x + 3.5) + factor(other %/% 2) + factor(g) + relevel(h, ref = \"k:2\")"},
        {"y ~ factor(day) + x"},
        {"y ~ day + I(day > \"2020-03-04\") + I(day == \"2020-03-07\")"},
        {"y ~ . - day - n - h - g"},
        {"y ~ x + I(2 * x) + f | w | f", ZIC_ZEROS_HURDLE, ZIC_FAMILY_NB},
        {"y ~ x + (1 | g/h) + (0 + f || code)"},
        {"y ~ x + (1 | g) + (1 | day) | (1 | g)", ZIC_ZEROS_HURDLE},
        {"y ~ f + s(x, by = f, k = 4) + s(w, by = x, k = 4)"},
        {"y ~ x + fe(g) + fe(f:h)"},
        {"y ~ x + fe(g, day) + offset(log(w)) | fe(code)", ZIC_ZEROS_HURDLE, ZIC_FAMILY_NB},
        {"y ~ rw2(day) + x:ar1(other)"},
        {"y ~ x + f", .family = ZIC_FAMILY_QUASIPOISSON},
        {"cbind(y, n - y) ~ x + f", .family = ZIC_FAMILY_BINOMIAL},
    };
    zic_table *rows = simulate(NEW_ROWS, true);
    for (int k = 0; k < ZI_LENGTH(cases); k++) {
        zic_fit *fit = fit_formula(cases[k].formula, cases[k].family, cases[k].zeros);
        assert_true(compare(cases[k].formula, fit, rows, 4) >= NEW_ROWS / 3);
        zic_fit_free(fit);
    }
    zic_table_free(rows);
}

static void test_several_responses(void **state)
{
    zic_fit *fit =
        fit_formula("mvbind(y, other) ~ x + (1 | g)", ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE);
    zic_table *rows = table_from_text("response,x,g\ny,0.5,3\nother,0.5,3\nother,-1,99\n");
    assert_int_equal(compare("mvbind", fit, rows, 2), 3);
    zic_table_free(rows);
    zic_fit_free(fit);
}

static void test_variables_and_refusals(void **state)
{
    zic_fit *fit =
        fit_formula("y ~ log(w) + factor(code) + factor(other) + day", ZIC_FAMILY_POISSON, 0);
    zic_scorer *scorer = NULL;
    assert_ok(zic_scorer_new(fit, &scorer, &error));
    zic_fit_free(fit);
    static const char *const names[] = {"w", "code", "other", "day"};
    assert_int_equal(zic_scorer_variable_count(scorer), 4);
    for (int k = 0; k < 4; k++) {
        assert_string_equal(zic_scorer_variable_name(scorer, k), names[k]);
        assert_int_equal(zic_scorer_variable_is_numeric(scorer, k), k == 0 || k == 3);
    }
    double numbers[] = {2, 1, 3, 18324}, first, again;
    const char *labels[] = {"2.0", "01", "3.0", "2020-03-03"};
    assert_ok(zic_scorer_score(scorer, numbers, NULL, 4, ZIC_QUANTITY_MEAN, 0, &first, 1, &error));
    static const char *const bad[][3] = {{"two", "`w` is the text \"two\""},
                                         {"07", "`factor(code)` is \"07\", a level"},
                                         {"9", "`factor(other)` is \"9\", a level"},
                                         {"soon", "must be a date"}};
    for (int k = 0; k < 4; k++) {
        const char *wrong[4] = {NULL};
        wrong[k] = bad[k][0];
        assert_fails(zic_scorer_score(scorer, numbers, wrong, 4, 0, 0, &again, 1, &error),
                     ZIC_ERROR_DATA, bad[k][1]);
        assert_ok(zic_scorer_score(scorer, NULL, labels, 4, 0, 0, &again, 1, &error));
        assert_near(again, first, 0);
    }
    numbers[0] = -1;
    assert_fails(zic_scorer_score(scorer, numbers, NULL, 4, 0, 0, &again, 1, &error),
                 ZIC_ERROR_DATA, "`log(w)` is not defined");
    assert_fails(zic_scorer_score(scorer, numbers, NULL, 4, 0, 0, &again, 3, &error),
                 ZIC_ERROR_ARGUMENT, "`length` is 3");
    zic_scorer_free(scorer);
}

/* `expected` has the start of each row's problem, or NULL. Returns the first row's mean. */
static double assert_problems(const zic_fit *fit, const char *csv,
                              const char *const expected[NEW_ROWS])
{
    zic_table *table = table_from_text(csv);
    zic_design *design = NULL;
    zic_prediction *prediction = NULL;
    zic_result *problems = NULL;
    double means[NEW_ROWS];
    assert_ok(zic_design_from_usable_rows(table, fit, &design, &error));
    int64_t rows = zic_table_row_count(table);
    zic_table_free(table);
    assert_ok(zic_prediction_new(fit, design, NULL, &prediction, &error));
    assert_ok(zic_prediction_values(prediction, ZIC_QUANTITY_MEAN, 0, means, NULL, NULL, NULL, rows,
                                    &error));
    assert_ok(zic_prediction_problems(prediction, ZIC_QUANTITY_MEAN, &problems, &error));
    for (int64_t i = 0; i < rows; i++) {
        const char *problem = zic_result_text(problems, 0, i);
        assert_int_equal(isnan(means[i]) != 0, expected[i] != NULL);
        if (expected[i] ? problem == NULL || strstr(problem, expected[i]) != problem
                        : problem != NULL)
            fail_msg("row %d has the problem \"%s\"", (int)i, problem ? problem : "");
    }
    zic_result_free(problems);
    zic_prediction_free(prediction);
    zic_design_free(design);
    return means[0];
}

static void test_bad_rows_are_marked(void **state)
{
    zic_fit *fit =
        fit_formula("y ~ log(w) + f + day + x + I(2 * x * (w > 0.5))", ZIC_FAMILY_POISSON, 0);
    double alone =
        assert_problems(fit, "w,f,day,x\n2,a,2020-03-02,1\n", (const char *[NEW_ROWS]){NULL});
    double among = assert_problems(
        fit,
        "w,f,day,x\n2,a,2020-03-02,1\n2,z,2020-03-02,1\n-1,a,2020-03-02,1\nmany,a,2020-03-02,1\n"
        "2,,2020-03-02,1\n2,a,2020-13-45,1\n0.2,a,2020-03-02,1\n3,b,2020-03-09,0\n",
        (const char *[NEW_ROWS]){NULL, "`f` is \"z\"", "`log(w)` is not defined",
                                 "`w` is the text \"many\"", "`f` is missing",
                                 "`day` is \"2020-13-45\"", "the fitted rows have nothing like",
                                 NULL});
    assert_near(among, alone, 0);
    zic_table *lacking = table_from_text("w,f,day\n2,a,2020-03-02\n");
    zic_design *design = NULL;
    assert_fails(zic_design_from_usable_rows(lacking, fit, &design, &error), ZIC_ERROR_FORMULA,
                 "`x`");
    zic_table_free(lacking);
    zic_fit_free(fit);
}

static void test_rows_that_a_field_refuses_are_marked(void **state)
{
    zic_fit *fit = NULL;
    assert_ok(grid_fit(&(grid_case){{ZIC_FAMILY_BINOMIAL}, grid_term("icar")}, NULL, &fit, &error));
    assert_problems(fit, "x,g,n\n0,1,5\n0,77,5\n0,12,5\n0,1,2.5\n0,1,0\n",
                    (const char *[NEW_ROWS]){NULL, "area \"77\"", NULL,
                                             "the number of trials is 2.5",
                                             "the number of trials is missing or 0"});
    zic_fit_free(fit);
    assert_ok(grid_fit(&(grid_case){{ZIC_FAMILY_POISSON}, grid_term("mesh")}, NULL, &fit, &error));
    assert_problems(fit, "x,east,north\n0,1,1\n0,90,1\n",
                    (const char *[NEW_ROWS]){NULL, "(90, 1) lies outside"});
    zic_fit_free(fit);
}

TEST_MAIN(TEST(test_every_latent_term), TEST(test_posteriors), TEST(test_every_family),
          TEST(test_formulas), TEST(test_several_responses), TEST(test_variables_and_refusals),
          TEST(test_bad_rows_are_marked), TEST(test_rows_that_a_field_refuses_are_marked))
