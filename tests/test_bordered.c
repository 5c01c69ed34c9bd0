/* The factorisation of matrices with nearly empty columns, against products formed directly. */
#include "base/random.h"
#include "linalg/bordered.h"
#include "linalg/dense.h"
#include "support/support.h"

enum {
    DENSE = 5,
    LEVELS = 150,
    OTHER_LEVELS = 30,
    SIZE = DENSE + LEVELS + OTHER_LEVELS,
    ROWS = 900
};

/* The first factor's levels in blocks of two, then everything else. */
static const zi_block_pattern *pattern(void)
{
    static int32_t order[SIZE], place[SIZE];
    static const zi_block_pattern blocks = {LEVELS, order, place};
    for (int32_t j = 0; j < SIZE; j++) {
        place[j] = j < DENSE ? LEVELS + j : j < DENSE + LEVELS ? j - DENSE : j;
        order[place[j]] = j;
    }
    return &blocks;
}

/* X'X for an intercept, covariates and two crossed factors; odd seeds tie some levels in pairs. A
 * factor that keeps its reference level adds up to the intercept, and the last `unused` levels have
 * no rows. */
static double *gram(zi_pool *pool, uint64_t seed, bool keeps_reference, int unused)
{
    double *a = ZI_NEW(pool, double, (int64_t)SIZE *SIZE);
    zi_random random;
    zi_random_init(&random, seed, 0);
    for (int row = 0; row < ROWS; row++) {
        double x[SIZE] = {1};
        for (int j = 1; j < DENSE; j++)
            x[j] = zi_random_normal(&random);
        int level = row % (LEVELS - unused + !keeps_reference);
        int64_t other = zi_random_index(&random, OTHER_LEVELS + 1);
        if (level < LEVELS - unused)
            x[DENSE + level] = 1;
        if (level < 20)
            x[DENSE + (level ^ 1)] += seed % 2 ? x[1] : 0;
        if (other < OTHER_LEVELS)
            x[DENSE + LEVELS + other] = 1;
        for (int64_t j = 0; j < SIZE; j++)
            zi_axpy(x[j] != 0 ? SIZE : 0, x[j], x, a + j * SIZE);
    }
    return a;
}

static zi_information blocked(zi_pool *pool, const double *a)
{
    zi_information matrix = zi_information_new(pool, SIZE, pattern());
    zi_information_clear(&matrix);
    for (int64_t j = 0; j < SIZE; j++)
        for (int64_t i = j; i < SIZE; i++)
            if (a[j * SIZE + i] != 0)
                *zi_information_entry(&matrix, i, j) = a[j * SIZE + i];
    zi_information_mirror(&matrix);
    return matrix;
}

static zi_bordered loaded(zi_pool *pool, const double *a)
{
    zi_bordered factor;
    zi_information matrix = blocked(pool, a);
    zi_bordered_init(&factor, pool, SIZE, pattern());
    zi_bordered_load(&factor, &matrix, NULL);
    return factor;
}

static void both_forms_hold_the_same_matrix(void **state)
{
    zi_pool pool = {0};
    double *a = gram(&pool, 1, false, 0), x[SIZE], product[SIZE];
    bool held[SIZE] = {[2] = true, [DENSE + 4] = true};
    zi_information matrix = blocked(&pool, a), dense = zi_information_new(&pool, SIZE, NULL);
    zi_information_hold(&matrix, held);
    zi_hold_coordinates(SIZE, held, a, NULL);
    zi_information_copy(&dense, &matrix);
    for (int j = 0; j < SIZE; j++)
        x[j] = cos(j);
    zi_information_multiply(&matrix, x, product);
    for (int64_t j = 0; j < SIZE; j++) {
        assert_near(product[j], zi_dot(SIZE, a + j * SIZE, x), 1e-10);
        for (int64_t i = 0; i < SIZE; i++) {
            assert_near(dense.values[j * SIZE + i], a[j * SIZE + i], 1e-12);
            assert_near(zi_information_get(&matrix, i, j), a[j * SIZE + i], 1e-12);
        }
    }
    zi_pool_free(&pool);
}

static void solves_systems(void **state)
{
    for (uint64_t seed = 1; seed <= 5; seed++) {
        zi_pool pool = {0};
        double *a = gram(&pool, seed, false, 0), x[SIZE], b[SIZE];
        zi_bordered factor = loaded(&pool, a);
        assert_true(zi_bordered_factorise(&factor));
        for (int j = 0; j < SIZE; j++)
            x[j] = b[j] = sin(j);
        zi_bordered_solve(&factor, x);
        for (int64_t j = 0; j < SIZE; j++)
            assert_near(zi_dot(SIZE, a + j * SIZE, x), b[j], 1e-10);
        assert_relative(zi_bordered_inverse_norm(&factor, b), sqrt(zi_dot(SIZE, b, x)), 1e-12);
        a[(int64_t)(DENSE + 7) * (SIZE + 1)] *= -1;
        factor = loaded(&pool, a);
        assert_false(zi_bordered_factorise(&factor));
        zi_pool_free(&pool);
    }
}

static void finds_the_null_space_and_a_generalised_inverse(void **state)
{
    for (int unused = 0; unused < 4; unused++) {
        zi_pool pool = {0};
        bool keeps_reference = unused % 2;
        double *a = gram(&pool, 9 + keeps_reference, keeps_reference, unused), image[SIZE];
        double *columns = ZI_NEW(&pool, double, (int64_t)SIZE *SIZE);
        zi_bordered factor = loaded(&pool, a);
        zi_bordered_factorise_pivoted(&factor, 1e-8);
        int flat = 0;
        /* The columns are orthogonal under A, of length 1 unless flat. */
        for (int64_t k = 0; k < SIZE; k++) {
            flat += factor.pivots[k] <= 1e-8;
            zi_bordered_inverse_column(&factor, k, columns + k * SIZE);
            assert_true(zi_norm(SIZE, columns + k * SIZE) > 0.01);
            for (int64_t i = 0; i < SIZE; i++)
                image[i] = zi_dot(SIZE, a + i * SIZE, columns + k * SIZE);
            for (int64_t j = 0; j <= k; j++)
                assert_near(zi_dot(SIZE, image, columns + j * SIZE),
                            j == k && factor.pivots[k] > 1e-8, 1e-9);
        }
        assert_int_equal(flat, unused + keeps_reference);
        zi_pool_free(&pool);
    }
}

TEST_MAIN(TEST(both_forms_hold_the_same_matrix), TEST(solves_systems),
          TEST(finds_the_null_space_and_a_generalised_inverse))
