/* A batch against single fits. tests/cli/test_batch.py compares it with pscl. */
#include "support/sample.h"

#include "base/pool.h"
#include "density/sample.h"

enum {
    ROWS = 300,
    COUNT = 9,
    SIZE = SAMPLE_COLUMNS + 2 + 1,
    ALL_ZERO = 3,
    NEGATIVE = 5,
    WITH_GAP = 7
};

static double counts[COUNT][ROWS];
static sample cells;

static zic_design *prepare(void)
{
    sample_free(&cells);
    cells = sample_new(ROWS, 2, 0.3, 1);
    zi_random random;
    zi_random_init(&random, 2, 0);
    for (int j = 0; j < COUNT; j++)
        for (int i = 0; i < ROWS; i++) {
            double y = zi_random_nb(&random, exp(1 + 0.03 * j * cells.x[ROWS + i]), 1 + j * j);
            counts[j][i] = j == ALL_ZERO || zi_random_uniform(&random) < 0.3 * (j % 2) ? 0 : y;
        }
    counts[NEGATIVE][10] = -1;
    counts[WITH_GAP][20] = NAN;
    return sample_design(&cells, SAMPLE_COLUMNS, 2, 1);
}

static zic_responses *dense(void)
{
    zic_responses *responses = NULL;
    assert_ok(zic_responses_from_dense(ROWS, COUNT, counts[0], 1, ROWS, &responses, &error));
    return responses;
}

/* Tests x2 in the count part, and frees the responses. */
static zic_batch *fit_all(const zic_design *design, zic_responses *responses, int32_t method,
                          int32_t threads)
{
    zic_spec *spec = textbook_spec(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED);
    zic_batch *batch = NULL;
    assert_ok(zic_spec_set_threads(spec, threads, &error));
    assert_ok(zic_batch_new(spec, design, responses, "x2", ZIC_PART_COUNT, method, &batch, &error));
    zic_responses_free(responses);
    zic_spec_free(spec);
    return batch;
}

static estimates fit_alone(int response, bool reduced)
{
    static double x[SAMPLE_COLUMNS - 1][ROWS];
    zic_design *design = sample_design(&(sample){ROWS, cells.x, counts[response]}, 4, 2, 1);
    for (int64_t k = 0; k < SAMPLE_COLUMNS - 1; k++)
        zi_copy(x[k], cells.x + (k + (k > 0)) * ROWS, ROWS);
    if (reduced)
        assert_ok(zic_design_set_matrix(design, ZIC_PART_COUNT, x[0], 3, 1, ROWS, NULL, &error));
    zic_spec *spec = textbook_spec(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED);
    return estimate_with(spec, design);
}

static void each_response_has_its_own_fit_or_error(void **state)
{
    zic_design *design = prepare();
    zic_batch *batch = fit_all(design, dense(), ZIC_TERMS_AUTO, 2);
    zic_design_free(design);
    assert_int_equal(zic_batch_count(batch), COUNT);
    assert_int_equal(zic_batch_parameter_count(batch), SIZE);
    assert_string_equal(zic_batch_parameter_name(batch, SAMPLE_COLUMNS + 1), "x2");
    assert_int_equal(zic_batch_parameter_part(batch, SAMPLE_COLUMNS + 1), ZIC_PART_ZERO);
    double estimate[COUNT][SIZE], se[COUNT][SIZE], loglik[COUNT], nobs[COUNT], ratio[COUNT];
    int32_t flags[COUNT][SIZE];
    const int64_t length = (int64_t)COUNT * SIZE;
    assert_ok(zic_batch_values(batch, ZIC_VALUES_ESTIMATE, estimate[0], length, &error));
    assert_ok(zic_batch_values(batch, ZIC_VALUES_SE, se[0], length, &error));
    assert_ok(zic_batch_flags(batch, flags[0], length, &error));
    assert_ok(zic_batch_statistics(batch, ZIC_STATISTIC_LOGLIK, loglik, COUNT, &error));
    assert_ok(zic_batch_statistics(batch, ZIC_STATISTIC_NOBS, nobs, COUNT, &error));
    assert_ok(zic_batch_tests(batch, ratio, NULL, NULL, NULL, COUNT, &error));
    for (int j = 0; j < COUNT; j++) {
        if (j == NEGATIVE)
            continue;
        estimates alone = fit_alone(j, false);
        assert_null(zic_batch_error(batch, j));
        assert_int_equal(zic_batch_outcome(batch, j), alone.outcome);
        assert_near(nobs[j], ROWS - (j == WITH_GAP), 0);
        assert_near(loglik[j], alone.loglik, 1e-7);
        if (j == ALL_ZERO)
            assert_true(isnan(ratio[j]));
        else
            assert_near(ratio[j], 2 * (alone.loglik - fit_alone(j, true).loglik), 1e-6);
        assert_memory_equal(flags[j], alone.flags, sizeof flags[j]);
        for (int k = 0; k < SIZE; k++)
            if (flags[j][k] == ZIC_FLAG_NONE) {
                assert_near(estimate[j][k], alone.estimate[k], 1e-5 * alone.se[k]);
                assert_relative(se[j][k], alone.se[k], 1e-4);
            }
    }
    assert_int_equal(zic_batch_outcome(batch, NEGATIVE), -1);
    assert_int_equal(zic_error_status(zic_batch_error(batch, NEGATIVE)), ZIC_ERROR_DATA);
    assert_non_null(strstr(zic_error_message(zic_batch_error(batch, NEGATIVE)), "row 11"));
    assert_true(isnan(loglik[NEGATIVE]) && isnan(ratio[NEGATIVE]) && isnan(se[NEGATIVE][0]));
    zic_batch_free(batch);
}

static void wald_tests_are_adjusted_over_those_that_exist(void **state)
{
    zic_design *design = prepare();
    zic_batch *batch = fit_all(design, dense(), ZIC_TERMS_WALD, 1);
    double z[COUNT][SIZE], chi_square[COUNT], df[COUNT], p[COUNT], adjusted[COUNT];
    assert_ok(zic_batch_values(batch, ZIC_VALUES_Z, z[0], (int64_t)COUNT * SIZE, &error));
    assert_ok(zic_batch_tests(batch, chi_square, df, p, adjusted, COUNT, &error));
    for (int j = 0; j < COUNT; j++) {
        if (j == NEGATIVE || j == ALL_ZERO) {
            assert_true(isnan(p[j]) && isnan(adjusted[j]));
            continue;
        }
        assert_relative(chi_square[j], z[j][1] * z[j][1], 1e-10);
        assert_near(df[j], 1, 0);
        assert_relative(p[j], erfc(fabs(z[j][1]) * M_SQRT1_2), 1e-9);
        double least = 1;
        for (int l = 0; l < COUNT; l++) {
            int rank = 0;
            for (int k = 0; k < COUNT; k++)
                rank += p[k] <= p[l];
            least = p[l] >= p[j] ? fmin(least, p[l] * (COUNT - 2) / rank) : least;
        }
        assert_relative(adjusted[j], least, 1e-14);
    }
    zic_batch_free(batch);
    zic_design_free(design);
}

/* Runs go backwards, and each count above 1 is split over two entries. */
static zic_responses *sparse(int32_t layout)
{
    static int64_t starts[ROWS + 1];
    static int32_t indices[2 * ROWS * COUNT];
    static double values[2 * ROWS * COUNT];
    bool by_row = layout == ZIC_SPARSE_BY_ROW;
    int64_t length = 0;
    for (int run = 0; run < (by_row ? ROWS : COUNT); starts[++run] = length)
        for (int index = by_row ? COUNT : ROWS; index-- > 0;) {
            double y = by_row ? counts[index][run] : counts[run][index];
            for (int piece = 0; piece < (y != 0) + (y > 1); piece++) {
                indices[length] = index;
                values[length++] = piece ? 1 : y - (y > 1);
            }
        }
    zic_responses *responses = NULL;
    assert_ok(zic_responses_from_sparse(ROWS, COUNT, layout, starts, indices, values, length,
                                        &responses, &error));
    return responses;
}

static void layout_and_threads_change_no_bit(void **state)
{
    zic_design *design = prepare();
    static double by_row[ROWS][COUNT];
    for (int k = 0; k < ROWS * COUNT; k++)
        by_row[k / COUNT][k % COUNT] = counts[k % COUNT][k / COUNT];
    double se[4][COUNT * SIZE], p[4][COUNT];
    for (int32_t way = 0; way < 4; way++) {
        zic_responses *responses = way < 2 ? sparse(way) : way == 2 ? dense() : NULL;
        if (responses == NULL)
            assert_ok(
                zic_responses_from_dense(ROWS, COUNT, by_row[0], COUNT, 1, &responses, &error));
        zic_batch *batch = fit_all(design, responses, ZIC_TERMS_AUTO, 1 + way);
        assert_ok(zic_batch_values(batch, ZIC_VALUES_SE, se[way], ZI_LENGTH(se[0]), &error));
        assert_ok(zic_batch_tests(batch, NULL, NULL, p[way], NULL, COUNT, &error));
        assert_memory_equal(se[way], se[0], sizeof se[0]);
        assert_memory_equal(p[way], p[0], sizeof p[0]);
        zic_batch_free(batch);
    }
    zic_design_free(design);
}

static void bad_input_is_named(void **state)
{
    zic_responses *responses = NULL;
    const int64_t starts[] = {0, 2, 1};
    const int32_t indices[] = {0, 4};
    const double values[] = {1, 1};
    assert_fails(zic_responses_from_sparse(5, 2, 0, starts, indices, values, 1, &responses, &error),
                 ZIC_ERROR_ARGUMENT, "`starts[2]`");
    assert_fails(zic_responses_from_sparse(4, 1, 0, starts, indices, values, 2, &responses, &error),
                 ZIC_ERROR_ARGUMENT, "`indices[1]` is 4");
    zic_design *design = prepare();
    zic_spec *spec = spec_of(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED);
    zic_batch *batch = NULL;
    assert_ok(zic_responses_from_dense(ROWS, 1, counts[NEGATIVE], 1, 0, &responses, &error));
    assert_fails(zic_batch_new(spec, design, responses, "x3", ZIC_PART_ZERO, 0, &batch, &error),
                 ZIC_ERROR_FORMULA, "the zero part has no term `x3` to test; it has `x2`");
    assert_fails(zic_batch_new(spec, design, responses, NULL, 0, 0, &batch, &error), ZIC_ERROR_DATA,
                 "no response can be fitted; in the first, row 11");
    zic_responses_free(responses);
    /* A first response that fails does not stop the others. */
    assert_ok(zic_responses_from_dense(ROWS, 2, counts[NEGATIVE], 1, ROWS, &responses, &error));
    assert_ok(zic_batch_new(spec, design, responses, NULL, 0, 0, &batch, &error));
    assert_true(zic_batch_error(batch, 0) && !zic_batch_error(batch, 1));
    assert_fails(zic_batch_tests(batch, NULL, NULL, NULL, NULL, 2, &error), ZIC_ERROR_ARGUMENT,
                 "without a term");
    zic_batch_free(batch);
    zic_responses_free(responses);
    zic_spec_free(spec);
    zic_design_free(design);
}

TEST_MAIN(TEST(each_response_has_its_own_fit_or_error),
          TEST(wald_tests_are_adjusted_over_those_that_exist),
          TEST(layout_and_threads_change_no_bit), TEST(bad_input_is_named))
