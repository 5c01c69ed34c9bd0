/* The factorisation of matrices with nearly empty columns, against products formed directly. */
#include "base/bordered.h"
#include "base/dense.h"
#include "base/random.h"
#include "support/support.h"

enum {
    DENSE = 5,
    LEVELS = 150,
    OTHER_LEVELS = 30,
    SIZE = DENSE + LEVELS + OTHER_LEVELS,
    ROWS = 900
};

/* X'X for an intercept, covariates and two crossed factors. A factor that keeps its reference
 * level adds up to the intercept, and the last `unused` levels have no rows. */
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
        if (other < OTHER_LEVELS)
            x[DENSE + LEVELS + other] = 1;
        for (int64_t j = 0; j < SIZE; j++)
            zi_axpy(x[j] != 0 ? SIZE : 0, x[j], x, a + j * SIZE);
    }
    return a;
}

static zi_bordered loaded(zi_pool *pool, const double *a)
{
    zi_bordered factor;
    zi_bordered_init(&factor, pool, SIZE, ZI_NEW(pool, double, (int64_t)SIZE *SIZE));
    zi_bordered_analyse(&factor, a);
    zi_bordered_load(&factor, a, NULL);
    return factor;
}

static void solves_systems(void **state)
{
    for (uint64_t seed = 1; seed <= 5; seed++) {
        zi_pool pool = {0};
        double *a = gram(&pool, seed, false, 0), x[SIZE], b[SIZE];
        zi_bordered factor = loaded(&pool, a);
        assert_true(zi_bordered_factorise(&factor));
        assert_true(factor.sparse >= LEVELS);
        for (int j = 0; j < SIZE; j++)
            x[j] = b[j] = sin(j);
        zi_bordered_solve(&factor, x);
        for (int64_t j = 0; j < SIZE; j++)
            assert_near(zi_dot(SIZE, a + j * SIZE, x), b[j], 1e-10);
        assert_relative(zi_bordered_inverse_norm(&factor, b), sqrt(zi_dot(SIZE, b, x)), 1e-12);
        a[(int64_t)(DENSE + 7) * (SIZE + 1)] *= -1;
        zi_bordered_load(&factor, a, NULL);
        assert_false(zi_bordered_factorise(&factor));
        zi_pool_free(&pool);
    }
}

static void finds_the_rank_and_inverts(void **state)
{
    for (int unused = 0; unused < 4; unused++) {
        zi_pool pool = {0};
        bool keeps_reference = unused % 2;
        double *a = gram(&pool, 9, keeps_reference, unused), row[SIZE];
        zi_bordered factor = loaded(&pool, a);
        int64_t rank = zi_bordered_factorise_pivoted(&factor, 1e-8);
        assert_int_equal(rank, SIZE - unused - keeps_reference);
        zi_bordered_invert(&factor, rank);
        /* L^-1 A L^-T is the identity. */
        for (int64_t i = 0; i < rank; i++) {
            zi_fill(row, 0, SIZE);
            for (int64_t k = 0; k <= i; k++)
                zi_axpy(SIZE, factor.l[k * SIZE + i], a + (int64_t)factor.order[k] * SIZE, row);
            for (int64_t j = 0; j <= i; j++) {
                double sum = 0;
                for (int64_t k = 0; k <= j; k++)
                    sum += factor.l[k * SIZE + j] * row[factor.order[k]];
                assert_near(sum, i == j, 1e-10);
            }
        }
        zi_pool_free(&pool);
    }
}

TEST_MAIN(TEST(solves_systems), TEST(finds_the_rank_and_inverts))
