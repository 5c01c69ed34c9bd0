/* Properties of maximum-likelihood fits on seeded samples. */
#include "support/sample.h"

#include <stdlib.h>
#include <string.h>

#define FOR_EACH_MODEL(family, zeros)                                                              \
    for (int32_t family = ZIC_FAMILY_POISSON; (family) <= ZIC_FAMILY_NB; (family)++)               \
        for (int32_t zeros = ZIC_ZEROS_NONE; (zeros) <= ZIC_ZEROS_HURDLE; (zeros)++)

static void assert_same_fit(const estimates *a, const estimates *b)
{
    assert_int_equal(a->outcome, b->outcome);
    assert_relative(a->loglik, b->loglik, 1e-10);
    for (int64_t j = 0; j < a->size; j++) {
        assert_near(a->estimate[j], b->estimate[j], 1e-6 * b->se[j]);
        assert_relative(a->se[j], b->se[j], 1e-4);
    }
}

static void em_reaches_newtons_maximum(void **state)
{
    for (uint64_t seed = 0; seed < 5; seed++) {
        sample data = sample_new(800, 2, 0.35, seed);
        FOR_EACH_MODEL(family, zeros)
        {
            zic_spec *spec = spec_of(family, zeros);
            assert_ok(zic_spec_set_method(spec, ZIC_METHOD_EM, &error));
            estimates em = estimate_with(spec, sample_design(&data, 3, 4, 1)),
                      newton = estimate(family, zeros, sample_design(&data, 3, 4, 1));
            assert_int_equal(newton.outcome, ZIC_OUTCOME_CONVERGED);
            assert_same_fit(&em, &newton);
        }
        sample_free(&data);
    }
}

/* Large enough to start from a subsample and to use several tasks. */
static void large_fits_recover_the_truth_on_any_threads(void **state)
{
    const double truth[] = {1, 0.4, -0.3, 0, 0, 0, 0.6, log(2)};
    sample data = sample_new(60000, 2, 0.5, 6);
    estimates fits[3];
    for (int32_t threads = 1; threads <= 3; threads++) {
        zic_spec *spec = spec_of(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED);
        assert_ok(zic_spec_set_threads(spec, threads, &error));
        fits[threads - 1] = estimate_with(spec, sample_design(&data, 3, 4, 1));
        assert_memory_equal(fits[threads - 1].estimate, fits[0].estimate, sizeof truth);
        assert_memory_equal(fits[threads - 1].se, fits[0].se, sizeof truth);
    }
    for (int j = 0; j < 8; j++)
        assert_near(fits[0].estimate[j], truth[j], 3.5 * fits[0].se[j]);
    sample_free(&data);
}

static void units_and_origin_change_nothing(void **state)
{
    const double changes[][2] = {{1e-9, 0},      {1e9, 0},    {3, 2020},
                                 {86400, 1.7e9}, {-1e100, 0}, {1e-100, 0}};
    FOR_EACH_MODEL(family, zeros)
    for (int k = 0; k < 6; k++) {
        sample data = sample_new(300, 2, 0.35, 7);
        estimates plain = estimate(family, zeros, sample_design(&data, 3, 2, 1));
        for (int64_t i = 0; i < data.rows; i++)
            data.x[data.rows + i] = data.x[data.rows + i] * changes[k][0] + changes[k][1];
        estimates moved = estimate(family, zeros, sample_design(&data, 3, 2, 1));
        assert_int_equal(moved.outcome, ZIC_OUTCOME_CONVERGED);
        assert_relative(moved.loglik, plain.loglik, 1e-10);
        assert_relative(moved.estimate[1] * changes[k][0], plain.estimate[1], 1e-8);
        assert_relative(moved.se[1] * fabs(changes[k][0]), plain.se[1], 1e-5);
        sample_free(&data);
    }
}

static void weights_are_frequencies(void **state)
{
    enum {
        ROWS = 400,
        EXPANDED = ROWS / 4 * 6
    };
    double weights[ROWS];
    sample data = sample_new(ROWS, 2, 0.35, 8), expanded = sample_new(EXPANDED, 1, 0, 0);
    for (int64_t i = 0, row = 0; i < ROWS; i++) {
        weights[i] = (double)(i % 4);
        for (int copy = 0; copy < i % 4; copy++, row++) {
            expanded.y[row] = data.y[i];
            for (int64_t j = 0; j < SAMPLE_COLUMNS; j++)
                expanded.x[j * EXPANDED + row] = data.x[j * ROWS + i];
        }
    }
    FOR_EACH_MODEL(family, zeros)
    {
        zic_design *design = sample_design(&data, 3, 4, 1);
        assert_ok(zic_design_set_weights(design, ZIC_WEIGHTS_FREQUENCY, weights, 1, &error));
        estimates weighted = estimate(family, zeros, design),
                  repeated = estimate(family, zeros, sample_design(&expanded, 3, 4, 1));
        assert_same_fit(&weighted, &repeated);
    }
    sample_free(&data);
    sample_free(&expanded);
}

static void row_major_arrays_and_missing_values(void **state)
{
    enum {
        ROWS = 200
    };
    static double rows[ROWS + 2][4];
    sample data = sample_new(ROWS, 2, 0.35, 9);
    for (int64_t i = 0; i < ROWS; i++) {
        for (int64_t j = 0; j < 3; j++)
            rows[i][j] = data.x[j * ROWS + i];
        rows[i][3] = data.y[i];
    }
    rows[ROWS][1] = rows[ROWS + 1][3] = NAN;
    zic_design *design = NULL;
    assert_ok(zic_design_new(ROWS + 2, &rows[0][3], 4, &design, &error));
    assert_ok(zic_design_set_matrix(design, ZIC_PART_COUNT, &rows[0][0], 3, 4, 1, NULL, &error));
    estimates strided = estimate(ZIC_FAMILY_NB, ZIC_ZEROS_HURDLE, design),
              plain = estimate(ZIC_FAMILY_NB, ZIC_ZEROS_HURDLE, sample_design(&data, 3, 1, 1));
    assert_same_fit(&strided, &plain);
    sample_free(&data);
}

/* A Poisson mean has the closed form sum y / sum exposure, with variance 1 / sum y for its log. */
static void offsets_give_rates(void **state)
{
    const double y[] = {2, 0, 7, 3}, offset[] = {log(1e6), log(2e6), log(4e6), log(5e6)};
    zic_design *design = NULL;
    assert_ok(zic_design_new(4, y, 1, &design, &error));
    assert_ok(zic_design_set_offset(design, ZIC_PART_COUNT, offset, 1, &error));
    estimates fit = estimate(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE, design);
    assert_near(fit.estimate[0], log(1e-6), 1e-11);
    assert_relative(fit.se[0], 1 / sqrt(12), 1e-6);
}

static void bad_counts_name_their_row(void **state)
{
    const double bad[] = {-1, 2.5, INFINITY, 1e16, 0};
    const char *words[] = {"negative", "not a whole number", "infinite", "above 2^53",
                           "zero-truncated"};
    zic_spec *spec = spec_of(ZIC_FAMILY_POISSON, ZIC_ZEROS_TRUNCATED);
    for (int k = 0; k < 5; k++) {
        const double y[] = {1, 2, bad[k], 4};
        zic_design *design = NULL;
        zic_fit *fit = NULL;
        assert_ok(zic_design_new(4, y, 1, &design, &error));
        assert_fails(zic_fit_new(spec, design, &fit, &error), ZIC_ERROR_DATA, words[k]);
        assert_fails(zic_fit_new(spec, design, &fit, &error), ZIC_ERROR_DATA, "row 3");
        zic_design_free(design);
    }
    zic_spec_free(spec);
}

TEST_MAIN(TEST(em_reaches_newtons_maximum), TEST(large_fits_recover_the_truth_on_any_threads),
          TEST(units_and_origin_change_nothing), TEST(weights_are_frequencies),
          TEST(row_major_arrays_and_missing_values), TEST(offsets_give_rates),
          TEST(bad_counts_name_their_row))
