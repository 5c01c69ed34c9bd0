/* Cross-validation against closed forms: a Poisson mean without some rows is the others' mean. */
#include "support/support.h"

enum {
    ROWS = 12,
    GROUPS = 4
};

static const double counts[ROWS] = {0, 1, 0, 2, 4, 1, 0, 3, 0, 7, 5, 2}, sum = 25;

static double poisson(double y, double mean)
{
    return y * log(mean) - mean - lgamma(y + 1);
}

static zic_design *design_of(int32_t kind, const double *weights)
{
    zic_design *design = NULL;
    assert_ok(zic_design_new(ROWS, counts, 1, &design, &error));
    if (weights)
        assert_ok(zic_design_set_weights(design, kind, weights, 1, &error));
    return design;
}

static zic_fit *fit_of(const zic_design *design)
{
    zic_spec *spec = NULL;
    zic_fit *fit = NULL;
    assert_ok(zic_spec_new(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE, &spec, &error));
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    zic_spec_free(spec);
    return fit;
}

static double first(const zic_result *table, const char *column)
{
    return zic_result_numbers(table, zic_result_find(table, column))[0];
}

/* Frees the design, and returns the deviance's error. */
static double check(zic_design *design, int64_t folds, const int32_t *groups, double deviance)
{
    zic_fit *fit = fit_of(design);
    zic_result *summary = NULL;
    assert_ok(zic_cross_validate((const zic_fit *[]){fit}, (const zic_design *[]){design}, 1, NULL,
                                 folds, groups, groups ? ROWS : 0, &summary, NULL, &error));
    assert_near(first(summary, "deviance"), deviance, 1e-5);
    double se = first(summary, "se");
    zic_result_free(summary);
    zic_fit_free(fit);
    zic_design_free(design);
    return se;
}

static void each_row_is_left_out_in_turn(void **state)
{
    double deviance = 0, squares = 0;
    for (int i = 0; i < ROWS; i++) {
        double term = -2 * poisson(counts[i], (sum - counts[i]) / (ROWS - 1));
        deviance += term;
        squares += term * term;
    }
    double se = check(design_of(0, NULL), 1000, NULL, deviance);
    assert_near(se, sqrt((ROWS * squares - deviance * deviance) / (ROWS - 1)), 1e-5);
}

static void groups_are_left_out_whole(void **state)
{
    int32_t groups[ROWS];
    double totals[GROUPS] = {0}, deviance = 0;
    for (int i = 0; i < ROWS; i++) {
        groups[i] = 100 * (i % GROUPS);
        totals[i % GROUPS] += counts[i];
    }
    for (int i = 0; i < ROWS; i++)
        deviance -= 2 * poisson(counts[i], (sum - totals[i % GROUPS]) / (ROWS - 3));
    check(design_of(0, NULL), 0, groups, deviance);
}

/* A frequency loses one observation at a time, and a sampling weight its whole row. */
static void weights_keep_their_meaning(void **state)
{
    double weights[ROWS], total = 0, weighted = 0, frequencies = 0, sampled = 0;
    for (int i = 0; i < ROWS; i++) {
        total += weights[i] = i % 3;
        weighted += weights[i] * counts[i];
    }
    for (int i = 0; i < ROWS; i++) {
        double w = weights[i], y = counts[i];
        frequencies -= 2 * w * poisson(y, (weighted - y) / (total - 1));
        sampled -= 2 * w * 8 / total * poisson(y, (weighted - w * y) / (total - w));
    }
    check(design_of(ZIC_WEIGHTS_FREQUENCY, weights), 1000, NULL, frequencies);
    check(design_of(ZIC_WEIGHTS_SAMPLING, weights), 1000, NULL, sampled);
}

static void a_level_that_one_row_holds_is_not_scored(void **state)
{
    double matrix[ROWS][2], deviance = 0;
    for (int i = 0; i < ROWS; i++) {
        matrix[i][0] = 1;
        matrix[i][1] = i == ROWS - 1;
        if (i < ROWS - 1)
            deviance -= 2 * poisson(counts[i], (sum - counts[ROWS - 1] - counts[i]) / (ROWS - 2));
    }
    zic_design *design = design_of(0, NULL);
    assert_ok(zic_design_set_matrix(design, ZIC_PART_COUNT, matrix[0], 2, 2, 1, NULL, &error));
    check(design, ROWS, NULL, deviance);
}

static void one_fold_and_other_rows_are_refused(void **state)
{
    static const double weights[ROWS] = {1, 2, 3, 1, 2, 3, 1, 2, 3, 1, 2, 3};
    zic_design *design = design_of(0, NULL), *other = design_of(ZIC_WEIGHTS_FREQUENCY, weights);
    zic_fit *fit = fit_of(design);
    zic_result *summary = NULL;
    const zic_fit *fits[] = {fit};
    assert_int_equal(zic_cross_validate(fits, (const zic_design *[]){design}, 1, NULL, 1, NULL, 0,
                                        &summary, NULL, NULL),
                     ZIC_ERROR_ARGUMENT);
    assert_int_equal(zic_cross_validate(fits, (const zic_design *[]){other}, 1, NULL, 3, NULL, 0,
                                        &summary, NULL, NULL),
                     ZIC_ERROR_DATA);
    assert_null(summary);
    zic_fit_free(fit);
    zic_design_free(design);
    zic_design_free(other);
}

TEST_MAIN(TEST(each_row_is_left_out_in_turn), TEST(groups_are_left_out_whole),
          TEST(weights_keep_their_meaning), TEST(a_level_that_one_row_holds_is_not_scored),
          TEST(one_fold_and_other_rows_are_refused))
