/* Fixed terms against R's model.matrix, and what a formula refuses. */
#include "base/text.h"
#include "data/recipe.h"
#include "support/tables.h"

static const char small[] = "y,x,f,w\n0,1,b,1\n2,2,a,2\n1,4,b,3\n5,0,c,1\n";

static double probe(const zic_design *design, int64_t column)
{
    double values[32], sum = 0;
    assert_ok(zic_design_column(design, ZIC_PART_COUNT, column, values, design->rows, &error));
    for (int64_t i = 0; i < design->rows; i++)
        sum += sin((double)i + 1) * values[i];
    return sum;
}

static void check_columns(const zic_design *design, const json_t *expected, const char *key)
{
    const json_t *names = json_object_get(expected, "names");
    if (design->parts[0].width != (int64_t)json_array_size(names))
        fail_msg("%s has %d columns", zic_design_formula(design), (int)design->parts[0].width);
    for (size_t j = 0; j < json_array_size(names); j++) {
        double sum = json_number_value(json_array_get(json_object_get(expected, key), j));
        assert_string_equal(design->parts[0].names[j], json_string_value(json_array_get(names, j)));
        assert_near(probe(design, (int64_t)j), sum, 1e-10 * (1 + fabs(sum)));
    }
}

/* New rows go through the text of a saved recipe. */
static zic_design *apply_saved(const zic_design *design, const char *csv)
{
    zi_pool pool = {0};
    json_t *json = NULL;
    zi_recipe *recipe = NULL;
    zic_design *applied = NULL;
    assert_ok(zi_recipe_to_json(design->recipe, &json, &error));
    char *text = json_dumps(json, 0);
    json_decref(json);
    json = json_loads(text, 0, NULL);
    free(text);
    assert_ok(zi_recipe_from_json(json, &pool, &recipe, &error));
    json_decref(json);
    zic_table *table = table_from_text(csv);
    assert_ok(zi_recipe_apply(recipe, table, &applied, &error));
    zic_table_free(table);
    zi_pool_free(&pool);
    return applied;
}

static void columns_are_those_of_r_for_fitted_and_new_rows(void **state)
{
    json_t *all = json_load_file(SOURCE_PATH("tests/references/design.json"), 0, NULL);
    const json_t *cases = json_object_get(all, "cases");
    assert_true(json_array_size(cases) > 50);
    for (size_t k = 0; k < json_array_size(cases); k++) {
        const json_t *expected = json_array_get(cases, k);
        zic_design *design =
            design_from_text(json_string_value(json_object_get(all, "fitted")),
                             json_string_value(json_object_get(expected, "formula")));
        zic_design *fresh = apply_saved(design, json_string_value(json_object_get(all, "fresh")));
        check_columns(design, expected, "fitted");
        check_columns(fresh, expected, "fresh");
        double offset = 0;
        for (int64_t i = 0; i < design->rows; i++)
            offset += sin((double)i + 1) * zi_vector_at(design->parts[0].offset, i, 0);
        assert_near(offset, json_number_value(json_object_get(expected, "offset")), 1e-10);
        zic_design_free(design);
        zic_design_free(fresh);
    }
    json_decref(all);
}

static void the_zero_part_shares_the_fixed_terms_alone(void **state)
{
    zic_design *design = design_from_text(small, "y ~ x + f + offset(w) + (1 | f)");
    assert_column_names(design, ZIC_PART_ZERO, "(Intercept) x fb fc");
    assert_column_names(design, ZIC_PART_DISPERSION, "(Intercept)");
    assert_null(design->parts[ZIC_PART_ZERO].offset.data);
    assert_int_equal(design->latent_count, 1);
    assert_ptr_equal(design->parts[0].groups[2].codes, design->parts[1].groups[2].codes);
    const double *x = NULL;
    assert_ok(zic_table_numbers(design->table, 1, &x, &error));
    assert_ptr_equal(design->parts[0].groups[1].values.data, x);
    zic_design_free(design);
    design = design_from_text(small, "~ x | 0 + f | w");
    assert_null(design->response.data);
    assert_column_names(design, ZIC_PART_ZERO, "fa fb fc");
    assert_column_names(design, ZIC_PART_DISPERSION, "(Intercept) w");
    zic_design_free(design);
}

static void dropped_rows_give_no_levels_and_no_constants(void **state)
{
    zic_design *design =
        design_from_text("y,x,f,z\n0,1,b,1\n1,NA,a,1\nNA,50,d,1\n2,3,c,NA\n4,5,b,1\nNA,9,c,0\n",
                         "y ~ f + scale(x) + z - z");
    assert_column_names(design, ZIC_PART_COUNT, "(Intercept) fc scale(x)");
    assert_column(design, ZIC_PART_COUNT, 2, "-1 nan nan 0 1 3");
    zic_design_free(design);
}

static zic_design *with_choices(const char *csv, const char *text, const char *weights,
                                const char *reference)
{
    zic_table *table = table_from_text(csv);
    zic_formula *formula = NULL;
    zic_design *design = NULL;
    assert_ok(zic_formula_new(text, &formula, &error));
    assert_ok(zic_formula_set_weights(formula, ZIC_WEIGHTS_FREQUENCY, weights, &error));
    assert_ok(zic_formula_set_reference(formula, "f", reference, &error));
    assert_ok(zic_design_from_table(table, formula, &design, &error));
    zic_formula_free(formula);
    zic_table_free(table);
    return design;
}

static void frequency_weights_act_as_expanded_rows(void **state)
{
    const char *formula = "y ~ . + scale(x) + poly(x, 2) + I((x - mean(x)) / sd(x))";
    const char *fresh = "x,f\n3,b\n";
    zic_design *table =
        with_choices("y,x,f,w\n0,1,b,1\n2,2,a,2\n1,4,b,3\n5,99,c,0\n", formula, "w", "b");
    zic_design *rows =
        with_choices("y,x,f\n0,1,b\n2,2,a\n2,2,a\n1,4,b\n1,4,b\n1,4,b\n", formula, NULL, "b");
    zic_design *a = apply_saved(table, fresh), *b = apply_saved(rows, fresh);
    assert_column_names(a, ZIC_PART_COUNT,
                        "(Intercept) x fa scale(x) poly(x, 2)1 poly(x, 2)2 I((x - mean(x))/sd(x))");
    for (int64_t j = 0; j < 7; j++)
        assert_near(probe(a, j), probe(b, j), 1e-14);
    assert_near(probe(a, 6), sin(1) * (3 - 17.0 / 6) / sqrt(53.0 / 30), 1e-14);
    zic_design_free(a);
    zic_design_free(b);
    zic_design_free(table);
    zic_design_free(rows);
}

static void new_rows_match_levels_by_label_or_value(void **state)
{
    zic_design *design = design_from_text("y,zip\n0,01001\n1,02002\n2,10003\n", "y ~ factor(zip)");
    zic_design *fresh = apply_saved(design, "zip\n10003\n2002\nNA\n1001\n");
    assert_column_names(fresh, ZIC_PART_COUNT, "(Intercept) factor(zip)02002 factor(zip)10003");
    assert_column(fresh, ZIC_PART_COUNT, 1, "0 1 nan 0");
    assert_null(fresh->response.data);
    zic_design_free(fresh);
    zic_table *unseen = table_from_text("zip\n1001\n7\n");
    assert_fails(zi_recipe_apply(design->recipe, unseen, &fresh, &error), ZIC_ERROR_DATA,
                 "row 2: `factor(zip)` is \"7\", a level that the model was not fitted to");
    zic_table_free(unseen);
    zic_design_free(design);
}

static void knots_and_breaks_are_those_of_the_expanded_fitted_rows(void **state)
{
    const char *formula = "y ~ cut(x, 2) + ns(x, 3) + f", *fresh = "x,f\n2.4,b\n3,b\n";
    zic_design *table =
        with_choices("y,x,f,w\n0,1,b,1\n2,2,a,2\n1,4,b,1\n1,3,b,3\n5,99,c,0\n", formula, "w", "b");
    zic_design *rows = with_choices("y,x,f\n0,1,b\n2,2,a\n2,2,a\n1,4,b\n1,3,b\n1,3,b\n1,3,b\n",
                                    formula, NULL, "b");
    zic_design *a = apply_saved(table, fresh), *b = apply_saved(rows, fresh);
    assert_column_names(a, ZIC_PART_COUNT,
                        "(Intercept) cut(x, 2)(2.5,4] ns(x, 3)1 ns(x, 3)2 ns(x, 3)3 fa");
    assert_column(a, ZIC_PART_COUNT, 1, "0 1");
    for (int64_t j = 0; j < 6; j++)
        assert_near(probe(a, j), probe(b, j), 1e-14);
    zic_design_free(a);
    zic_design_free(b);
    zic_design_free(table);
    zic_design_free(rows);
}

static void cbind_gives_the_trials(void **state)
{
    zic_design *design = design_from_text(small, "cbind(y, 9 - w) ~ .");
    assert_column_names(design, ZIC_PART_COUNT, "(Intercept) x fb fc");
    assert_near(zi_vector_at(design->response, 3, 0), 5, 0);
    assert_near(zi_vector_at(design->trials, 3, 0), 13, 0);
    zic_design_free(design);
}

static void assert_refused(const char *csv, const char *formula, zic_status status,
                           const char *words)
{
    zic_table *table = table_from_text(csv);
    zic_design *design = NULL;
    assert_fails(zic_design_from_formula(table, formula, &design, &error), status, words);
    assert_null(design);
    zic_table_free(table);
}

static void a_bad_formula_is_shown_with_its_position(void **state)
{
    static const char *const cases[][2] = {
        {"y ~ x + * f", "(character 9 of the formula)\n  y ~ x + * f\n          ^"},
        {"y ~ `\u00E9\u00E9` + )", "(character 12 "},
        {"y ~ x +", "the formula ends"},
        {"y + x", "the ~ of"},
        {"y ~ log(x", "this ( is never closed (character 8 "},
        {"y ~ x)", "closes nothing"},
        {"y ~ my column", "backquotes"},
        {"y ~ 2x", "backquotes"},
        {"y ~ 1 | 1 | 1 | 1", "at most three parts"},
        {"y ~ X + x", "no column `X`; did you mean `x`? (character 5 "},
        {"y ~ . - ww", "did you mean `w`?"},
        {"y ~ lgo(x)", "did you mean log()?"},
        {"y ~ x^0.5", "use I()"},
        {"y ~ x / 10", "use I()"},
        {"y ~ x > 1", "inside I()"},
        {"y ~ y + x", "response cannot be a term"},
        {"y ~ log(x, bass = 2)", "`bass`"},
        {"y ~ poly(x, 4)", "number of distinct values"},
        {"y ~ ns(x - x, 2)", "same value in every fitted row"},
        {"y ~ bs(x, df = 2)", "`df` must be a whole number from 3"},
        {"y ~ ns(x, knots = c(1, 9))", "strictly between 0 and 4"},
        {"y ~ cut(x, c(0, 2, 2, 5))", "both 2"},
        {"y ~ cut(x, 2, labels = c(\"a\", \"a\"))", "a different label"},
        {"y ~ C(f, deviation)", "must be sum, poly, helmert or treatment"},
        {"y ~ scale(x - x)", "no spread"},
        {"y ~ I(f == \"B\")", "`f` is never \"B\""},
        {"y ~ factor(f, levels = c(\"a\", \"b\"))", "lack \"c\""},
        {"y ~ x:offset(w)", "no interaction"},
        {"y ~ x * (1 | f)", "no interaction"},
        {"y ~ (0 | f)", "0 effects"},
        {"y ~ (1 | 1)", "column of groups"},
        {"y ~ (1 |p| f) | (1 |p| w)", "same groups"},
        {"y ~ car(x | w)", "takes no groups"},
        {"y ~ matern(x)", "lacks its argument `y`"}};
    for (int k = 0; k < ZI_LENGTH(cases); k++)
        assert_refused(small, cases[k][0], ZIC_ERROR_FORMULA, cases[k][1]);
}

static void bad_values_are_named_with_their_row(void **state)
{
    static const char *const cases[][3] = {
        {small, "y ~ offset(log(x))", "row 4: `log(x)` is infinite"},
        {small, "y ~ I(sqrt(3 - x) > 1)", "row 3: `I(sqrt(3 - x) > 1)` is not defined"},
        {small, "y ~ cut(x, c(0, 2, 4))", "row 4: 0 lies in no interval"},
        {small, "y ~ log(f)", "row 1: `f` is the text \"b\""},
        {small, "y ~ ar1(f)", "row 1: `f` is the text"},
        {small, "y ~ relevel(f, \"z\")", "reference level \"z\""},
        {"y,x\n1,2\n0,3\n2,n.d.\n1,7\n", "y ~ x", "row 3: `x` is \"n.d.\", which is not a number"},
        {"y,f\n1,yes\n1,yes\n0,no\n1,Yes\n1,yes\n1,yes\n1,yes\n0,no\n", "y ~ f",
         "row 4: `f` is \"Yes\""},
        {"y,f\n1,a\n2,a\nNA,b\n", "y ~ f", "needs two levels"},
        {"y,x\n1,\n2,\n", "y ~ x", "`x` is missing in every row"},
        {"y,x\n1,\n,2\n", "y ~ x", "no row can be fitted"}};
    for (int k = 0; k < ZI_LENGTH(cases); k++)
        assert_refused(cases[k][0], cases[k][1], ZIC_ERROR_DATA, cases[k][2]);
}

static char *repeated(const char *start, const char *before, const char *after, int count,
                      const char *end)
{
    zi_text text = {0};
    zi_text_add(&text, "%s", start);
    for (int k = 0; k < count; k++)
        if (after)
            zi_text_add(&text, "%s%d%s", before, k, after);
        else
            zi_text_add(&text, "%s", before);
    zi_text_add(&text, "%s", end);
    return text.data;
}

static void limits_are_refused_and_lie_above_real_use(void **state)
{
    struct {
        char *formula;
        const char *words;
    } cases[] = {{repeated("y ~ ", "(", NULL, 100000, "x"), "nests deeper than the limit of 64"},
                 {repeated("y ~ I(", "-", NULL, 100000, "x)"), "nests deeper"},
                 {repeated("y ~ I(", "x^", NULL, 100000, "x)"), "nests deeper"},
                 {repeated("y ~ x", " + x + x + x", NULL, 100000, ""), "limit of 1 MiB"},
                 {repeated("y ~ x", " * I(x + ", ")", 60, ""), "limit of 20000 terms"},
                 {repeated("y ~ (x", " + I(x + ", ")", 60, ")^1e9"), "limit of 20000 terms"},
                 {repeated("y ~ x", ":I(x + ", ")", 60, ""), "limit of 32 variables"},
                 {repeated("y ~ f", ":factor(x + ", ")", 20, ""), "limit of 20000 columns"}};
    for (int k = 0; k < ZI_LENGTH(cases); k++) {
        assert_refused(small, cases[k].formula, ZIC_ERROR_FORMULA, cases[k].words);
        free(cases[k].formula);
    }
    char *formula = repeated("y ~ x", " + I(x + ", ")", 10000, "");
    zic_design *design = design_from_text(small, formula);
    assert_column(design, ZIC_PART_ZERO, 10001, "10000 10001 10003 9999");
    zic_design_free(design);
    free(formula);
}

static void a_damaged_recipe_is_an_error(void **state)
{
    static const char *const damaged[] = {
        "[]", "{\"formula\": \"y ~ (\"}",
        ("{\"formula\": \"y ~ f\", \"weight_kind\": 0, \"groupings\": [], \"constants\": [], "
         "\"factors\": [{\"name\": \"f\", \"count\": 3, \"labels\": [\"a\"]}]}")};
    for (int k = 0; k < ZI_LENGTH(damaged); k++) {
        zi_pool pool = {0};
        zi_recipe *recipe = NULL;
        json_t *json = json_loads(damaged[k], 0, NULL);
        assert_non_null(json);
        assert_fails(zi_recipe_from_json(json, &pool, &recipe, &error), ZIC_ERROR_DATA, "");
        json_decref(json);
        zi_pool_free(&pool);
    }
}

TEST_MAIN(TEST(columns_are_those_of_r_for_fitted_and_new_rows),
          TEST(the_zero_part_shares_the_fixed_terms_alone),
          TEST(dropped_rows_give_no_levels_and_no_constants),
          TEST(frequency_weights_act_as_expanded_rows),
          TEST(new_rows_match_levels_by_label_or_value),
          TEST(knots_and_breaks_are_those_of_the_expanded_fitted_rows),
          TEST(cbind_gives_the_trials), TEST(a_bad_formula_is_shown_with_its_position),
          TEST(bad_values_are_named_with_their_row),
          TEST(limits_are_refused_and_lie_above_real_use), TEST(a_damaged_recipe_is_an_error))
