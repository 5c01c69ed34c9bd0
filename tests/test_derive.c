/* Latent statements from formulas and arrays, and designs made from other designs. */
#include "base/text.h"
#include "data/derive.h"
#include "data/recipe.h"
#include "support/tables.h"

static const char panel[] =
    "y,x,t,state,village,arm\n0,1,2010,B,1,u\n2,2,2001,A,1,v\n1,4,2001,A,2,v\n5,3,2002,B,1,u\n";

/* Each statement as its factors, their levels by row, and its effects with their parts. */
static void assert_statements(const zic_design *design, const char *expected)
{
    zi_text text = {0};
    for (const zi_latent_statement *s = design->latent; s < design->latent + design->latent_count;
         s++) {
        for (const zi_latent_factor *f = s->factors; f < s->factors + s->factor_count; f++) {
            zi_text_add(&text, "%s", f->kind);
            for (int64_t i = 0; i < design->rows; i++)
                if (f->levels.codes && f->levels.codes[i] >= 0)
                    zi_text_add(&text, " %d=%s", f->levels.codes[i],
                                f->levels.labels[f->levels.codes[i]]);
                else if (f->x.data)
                    zi_text_add(&text, " %g,%g", zi_vector_at(f->x, i, 0),
                                zi_vector_at(f->y, i, 0));
            zi_text_add(&text, " ");
        }
        for (int k = 0; k < s->effect_count; k++)
            zi_text_add(&text, "[%d %s %g]", s->effects[k].part, s->effects[k].name,
                        zi_vector_at(s->effects[k].values, 1, 1));
        zi_text_add(&text, ";");
    }
    assert_string_equal(text.data, expected);
    zi_text_free(&text);
}

#define STATES "grouped 1=B 0=A 0=A 1=B "

static void latent_terms_become_statements(void **state)
{
    static const char *const cases[][2] = {
        {"y ~ (1 + x | state)", STATES "[0 (Intercept) 1][0 x 2];"},
        {"y ~ (x || state)", STATES "[0 (Intercept) 1];" STATES "[0 x 2];"},
        {"y ~ 1 | (0 + arm | state)", STATES "[1 armu 0][1 armv 1];"},
        {"y ~ (1 | state) | (1 | state)", STATES "[0 (Intercept) 1];" STATES "[1 (Intercept) 1];"},
        {"y ~ (1 |p| state) | 1 | (0 + log2(x) |p| state)",
         STATES "[0 (Intercept) 1][2 log2(x) 1];"},
        {"y ~ (1 | state/village)",
         STATES "[0 (Intercept) 1];grouped 2=B:1 0=A:1 1=A:2 2=B:1 [0 (Intercept) 1];"},
        {"y ~ rw2(t):bym2(state)",
         "bym2 1=B 0=A 0=A 1=B rw2 2=2010 0=2001 0=2001 1=2002 [0 (Intercept) 1];"},
        {"y ~ 1 | matern(x / 2, village)", "matern 0.5,1 1,1 2,2 1.5,1 [1 (Intercept) 1];"}};
    for (int k = 0; k < ZI_LENGTH(cases); k++) {
        zic_design *design = design_from_text(panel, cases[k][0]);
        assert_statements(design, cases[k][1]);
        assert_column_names(design, ZIC_PART_COUNT, "(Intercept)");
        zic_design_free(design);
    }
}

static void unseen_groups_and_times_follow_the_fitted_ones(void **state)
{
    zic_design *design = design_from_text(panel, "y ~ (1 | state:village) + ar1(t)"), *fresh = NULL;
    zic_table *table = table_from_text("state,village,t\nB,03,1999\nA,02,2010\n");
    assert_ok(zi_recipe_apply(design->recipe, table, &fresh, &error));
    assert_statements(
        fresh, "grouped 3=B:03 1=A:2 [0 (Intercept) 1];ar1 3=1999 2=2010 [0 (Intercept) 1];");
    assert_near(fresh->latent[1].factors[0].levels.numbers[3], 1999, 0);
    zic_table_free(table);
    zic_design_free(design);
    zic_design_free(fresh);
    design = design_from_text("y,a,b\n0,p:q,r\n1,p,q:r\n", "y ~ (1 | a:b)");
    assert_statements(design, "grouped 1=\"p:q\":r 0=p:\"q:r\" [0 (Intercept) 1];");
    zic_design_free(design);
}

static void groupings_on_arrays_mark_incomplete_rows(void **state)
{
    const double y[] = {0, 1, 2}, slope[] = {NAN, 5, 6};
    const int32_t groups[] = {1, 0, -7};
    zic_design *design = NULL;
    int64_t term = -1;
    assert_ok(zic_design_new(3, y, 1, &design, &error));
    assert_fails(zic_design_add_grouping(design, "id", groups, 1, 1, &term, &error),
                 ZIC_ERROR_ARGUMENT, "row 1");
    assert_ok(zic_design_add_grouping(design, "id", groups, 1, 2, &term, &error));
    assert_ok(zic_design_add_group_effect(design, term, ZIC_PART_ZERO, NULL, NULL, 0, &error));
    assert_ok(zic_design_add_group_effect(design, term, ZIC_PART_COUNT, "t", slope, 1, &error));
    assert_fails(zic_design_add_group_effect(design, 1, 0, NULL, NULL, 0, &error),
                 ZIC_ERROR_ARGUMENT, "`term` 1");
    assert_statements(design, "grouped 1=1 0=0 [1 (Intercept) 1][0 t 5];");
    assert_column(design, ZIC_PART_COUNT, 0, "nan 1 nan");
    zic_design_free(design);
}

static void a_subset_has_its_own_formula_on_the_same_rows(void **state)
{
    zic_design *design = design_from_text("y,x,z,f\n0,1,1,a\n1,2,NA,b\n2,3,5,b\n3,5,2,a\n",
                                          "y ~ z + f * scale(x) + offset(x) + (1 | f)");
    zi_pool pool = {0};
    const zi_fixed_term *terms = NULL;
    int64_t count = 0;
    assert_ok(zi_design_terms(design, ZIC_PART_ZERO, &pool, &terms, &count, &error));
    assert_int_equal(count, 4);
    assert_string_equal(terms[3].label, "f:scale(x)");
    assert_true(zi_term_is_marginal(&terms[1], &terms[3]));
    assert_false(zi_term_is_marginal(&terms[0], &terms[3]) ||
                 zi_term_is_marginal(&terms[3], &terms[3]));
    const bool some[] = {false, true, true, false}, none[4] = {false};
    zic_design *subset = NULL, *plain = NULL;
    assert_ok(zi_design_subset(design, (const bool *[]){some, none, none}, &subset, &error));
    assert_ok(zi_design_subset(design, (const bool *[]){none, NULL, NULL}, &plain, &error));
    zic_design_free(design);
    assert_string_equal(zic_design_formula(subset), "y ~ f + scale(x) + offset(x) + (1 | f) | 1");
    assert_string_equal(zic_design_formula(plain), "y ~ offset(x) + (1 | f)");
    assert_column(subset, ZIC_PART_COUNT, 2, "-1 nan 0 1");
    zic_design_free(plain);
    zic_table *table = table_from_text("x,f\n7,b\n");
    assert_ok(zi_recipe_apply(subset->recipe, table, &plain, &error));
    assert_column(plain, ZIC_PART_COUNT, 2, "2");
    zic_table_free(table);
    zic_design_free(plain);
    zic_design_free(subset);
    zi_pool_free(&pool);
}

static void a_subset_of_arrays_keeps_the_intercept_and_the_rows(void **state)
{
    const double matrix[] = {1, NAN, 7, 1, 3, 8};
    zic_design *design = NULL, *subset = NULL;
    assert_ok(zic_design_new(2, NULL, 0, &design, &error));
    assert_ok(zic_design_set_matrix(design, ZIC_PART_COUNT, matrix, 3, 3, 1, NULL, &error));
    assert_ok(zi_design_subset(design, (const bool *[]){(bool[]){false, true}, NULL, NULL}, &subset,
                               &error));
    zic_design_free(design);
    assert_column_names(subset, ZIC_PART_COUNT, "x1 x3");
    assert_column(subset, ZIC_PART_COUNT, 1, "nan 8");
    zic_design_free(subset);
}

static void a_covariate_is_replaced_everywhere_but_in_groups(void **state)
{
    zic_design *design =
        design_from_text(panel, "y ~ state:I(x^2) + offset(x) + (0 + x | state) | factor(t)");
    zi_pool pool = {0};
    const zi_covariate *list = NULL;
    int64_t count = 0;
    assert_ok(zi_design_covariates(design, &pool, &list, &count, &error));
    assert_int_equal(count, 3);
    assert_true(list[0].level_count == 2 && list[1].values && list[2].in_part[1] &&
                !list[2].in_part[0]);
    assert_string_equal(list[2].labels[2], "2010");
    zic_design *moved = NULL, *both = NULL;
    const double x[] = {5, 6, 7, 8};
    assert_ok(zi_design_with_values(design, "x", x, &moved, &error));
    assert_column(moved, ZIC_PART_COUNT, 1, "0 36 49 0");
    assert_ok(zi_design_with_level(moved, "state", "A", &both, &error));
    assert_column(both, ZIC_PART_COUNT, 1, "25 36 49 64");
    assert_near(zi_vector_at(both->parts[0].offset, 3, 0), 8, 0);
    assert_statements(both, STATES "[0 x 6];");
    zic_design_free(both);
    assert_ok(zi_design_with_level(design, "t", "2002", &both, &error));
    assert_column(both, ZIC_PART_ZERO, 1, "1 1 1 1");
    assert_column(design, ZIC_PART_ZERO, 1, "0 0 0 1");
    zic_design_free(design);
    zic_design_free(moved);
    zic_design_free(both);
    zi_pool_free(&pool);
}

TEST_MAIN(TEST(latent_terms_become_statements),
          TEST(unseen_groups_and_times_follow_the_fitted_ones),
          TEST(groupings_on_arrays_mark_incomplete_rows),
          TEST(a_subset_has_its_own_formula_on_the_same_rows),
          TEST(a_subset_of_arrays_keeps_the_intercept_and_the_rows),
          TEST(a_covariate_is_replaced_everywhere_but_in_groups))
