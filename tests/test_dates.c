/* Dates as a type of column. The day numbers are those of R's as.Date. */
#include "data/arrow.h"
#include "data/date.h"
#include "data/recipe.h"
#include "support/tables.h"

static void usual_spellings_are_one_day(void **state)
{
    static const char *const spellings[] = {
        "2020-02-18",  "2020/2/18",           "2020.02.18",         "18/02/2020",
        "2/18/2020",   "18.02.2020",          "18-02-2020",         "2/18/20",
        "18-Feb-2020", "18-FEB-20",           "18feb2020",          "18th February 2020",
        "2020-Feb-18", "2020-02-18 00:00:00", "Feb. 18, 2020",      "Tuesday, February 18, 2020",
        "18 Feb 2020", "2020-02-18T00:00Z",   "2/18/2020 12:00 AM", "2020-02-18T01:30:00+01:30"};
    for (int k = 0; k < ZI_LENGTH(spellings); k++) {
        char csv[128];
        snprintf(csv, sizeof csv, "y,d\n1,\"%s\"\n2,2020-03-01\n", spellings[k]);
        zic_design *design = design_from_text(csv, "y ~ 0 + d");
        assert_column(design, ZIC_PART_COUNT, 0, "18310 18322");
        zic_design_free(design);
    }
}

static void labels_read_back(void **state)
{
    zi_pool pool = {0};
    for (int64_t k = -40000; k < 40000; k += 7) {
        double time = (double)k * (k % 2 ? ZI_DATE_UNIT : 98765.25), found[ZI_DATE_ORDERS];
        assert_true(zi_date_parse(zi_date_label(&pool, time), found));
        assert_true(found[ZIC_DATES_DETECT] == time);
    }
    zi_pool_free(&pool);
}

static void eight_digits_are_dates_only_if_many_are(void **state)
{
    zic_design *design =
        design_from_text("y,d,n\n1,20200228,20200228\n2,20200229,20200229\n0,20200301,20200301\n"
                         "3,20200302,20200302\n1,20200303,20200302\n",
                         "y ~ 0 + d + I(n - 20200000)");
    assert_column(design, ZIC_PART_COUNT, 0, "18320 18321 18322 18323 18324");
    assert_column(design, ZIC_PART_COUNT, 1, "228 229 301 302 302");
    zic_design_free(design);
}

static void labels_that_resemble_dates_stay_labels(void **state)
{
    zic_design *design =
        design_from_text("y,v,s\n1,1.2.10,2010-11\n2,1.3.11,2011-12\n", "y ~ v + s");
    assert_column_names(design, ZIC_PART_COUNT, "(Intercept) v1.3.11 s2011-12");
    zic_design_free(design);
}

static void doubts_and_slips_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"y,d\n1,01/01/2020\n2,01/02/2020\n", "row 2: `d` is \"01/02/2020\", which may be "
                                              "2020-02-01 or 2020-01-02"},
        {"y,d\n1,20/02/18\n2,20/02/27\n", "may be 2018-02-20 or 2020-02-18"},
        {"y,d\n1,2021-02-28\n2,2021-02-29\n", "row 2: `d` is \"2021-02-29\", which is not a date"},
        {"y,d\n1,13/02/2020\n2,02/13/2020\n", "row 2"},
        {"y,d\n1,2021-02-27\n2,2021-02-28\n3,unknown\n", "row 3"}};
    for (int k = 0; k < ZI_LENGTH(cases); k++) {
        zic_table *table = table_from_text(cases[k][0]);
        zic_design *design = NULL;
        assert_fails(zic_design_from_formula(table, "y ~ d", &design, &error), ZIC_ERROR_DATA,
                     cases[k][1]);
        assert_ok(zic_design_from_formula(table, "y ~ factor(d) + (1 | d)", &design, &error));
        zic_design_free(design);
        zic_table_free(table);
    }
}

static void factors_and_comparisons_follow_the_calendar(void **state)
{
    zic_design *design = design_from_text("y,d\n1,13/03/2020\n2,14/02/2020\n",
                                          "y ~ factor(d) + I(d - \"2020-02-01\")");
    assert_string_equal(zic_design_column_name(design, ZIC_PART_COUNT, 1), "factor(d)2020-03-13");
    assert_column(design, ZIC_PART_COUNT, 2, "41 13");
    zic_design_free(design);
}

static void release_schema(struct ArrowSchema *schema)
{
}

static void release_array(struct ArrowArray *array)
{
}

static zic_table *arrow_table(const char *format, const void *values)
{
    struct ArrowSchema field = {format, "d"}, *fields = &field;
    struct ArrowArray column = {2, .n_buffers = 2, .buffers = (const void *[]){NULL, values}};
    struct ArrowArray *columns = &column;
    zic_table *table = NULL;
    assert_ok(zic_table_from_arrow(
        &(struct ArrowSchema){"+s", .n_children = 1, .children = &fields,
                              .release = release_schema},
        &(struct ArrowArray){2, .n_children = 1, .children = &columns, .release = release_array},
        &table, &error));
    return table;
}

static void new_rows_take_the_type_that_was_fitted(void **state)
{
    zic_table *tables[] = {
        arrow_table("tdD", (int32_t[]){18310, 18322}),
        arrow_table("tsm:", (int64_t[]){1581984000000, 1583020800000}),
        table_from_text("d\n18/02/2020\n01/03/2020\n"),
    };
    zic_table *numbers = table_from_text("d\n18310\n18322\n");
    zic_design *fitted = NULL, *fresh = NULL;
    for (int a = 0; a < ZI_LENGTH(tables); a++) {
        assert_ok(zic_design_from_formula(tables[a], "~ d + factor(d)", &fitted, &error));
        for (int b = 0; b < ZI_LENGTH(tables); b++) {
            assert_ok(zi_recipe_apply(fitted->recipe, tables[b], &fresh, &error));
            assert_column(fresh, ZIC_PART_COUNT, 1,
                          a == 1 ? "1.58198e+09 1.58302e+09" : "18310 18322");
            assert_column(fresh, ZIC_PART_COUNT, 2, "0 1");
            zic_design_free(fresh);
        }
        assert_fails(zi_recipe_apply(fitted->recipe, numbers, &fresh, &error), ZIC_ERROR_DATA,
                     "`d` must be dates");
        zic_design_free(fitted);
    }
    assert_ok(zic_design_from_formula(numbers, "~ d", &fitted, &error));
    assert_fails(zi_recipe_apply(fitted->recipe, tables[1], &fresh, &error), ZIC_ERROR_DATA,
                 "`d` is dates, but was not");
    zic_design_free(fitted);
    zic_table_free(numbers);
    for (int a = 0; a < ZI_LENGTH(tables); a++)
        zic_table_free(tables[a]);
}

TEST_MAIN(TEST(usual_spellings_are_one_day), TEST(labels_read_back),
          TEST(eight_digits_are_dates_only_if_many_are),
          TEST(labels_that_resemble_dates_stay_labels), TEST(doubts_and_slips_are_named),
          TEST(factors_and_comparisons_follow_the_calendar),
          TEST(new_rows_take_the_type_that_was_fitted))
