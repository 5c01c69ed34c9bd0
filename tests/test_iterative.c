/* What stands in for a factor of crossed groups, against dense LAPACK. */
#include "base/random.h"
#include "linalg/dense.h"
#include "linalg/factor.h"
#include "support/support.h"

enum {
    MOST_FACTORS = 3,
    PAIRS = MOST_FACTORS * MOST_FACTORS
};

/* Factors of `levels` each, drawn at random for each row, or with `nested` the second from the
 * first. Effects have the precision 4. */
typedef struct {
    int32_t factors, levels, rows, weight;
    bool nested;
} layout;

typedef struct {
    zi_pool pool;
    int64_t n;
    zi_pattern pattern;
    int32_t *order;
    double *values, *inverse, log_det;
} matrix;

static void make_matrix(matrix *m, layout given)
{
    int64_t n = (int64_t)given.factors * given.levels, count = 0,
            most = (int64_t)given.rows * PAIRS;
    *m = (matrix){.n = n};
    zi_random random;
    zi_random_init(&random, 19, (uint64_t)given.rows);
    int32_t *first = ZI_NEW(&m->pool, int32_t, most), *second = ZI_NEW(&m->pool, int32_t, most);
    int32_t *places = ZI_NEW(&m->pool, int32_t, most);
    double *weights = ZI_NEW(&m->pool, double, most);
    for (int row = 0; row < given.rows; row++) {
        int32_t effect[MOST_FACTORS] = {0};
        double weight = given.weight * zi_random_gamma(&random, 2) / 2;
        for (int f = 0; f < given.factors; f++) {
            int32_t level = (int32_t)zi_random_index(&random, given.levels);
            effect[f] = f * given.levels + (given.nested && f == 1 ? effect[0] / 7 : level);
            for (int g = 0; g <= f; g++, count++) {
                first[count] = effect[f];
                second[count] = effect[g];
                weights[count] = weight;
            }
        }
    }
    assert_ok(
        zi_pattern_from_pairs(&m->pattern, &m->pool, n, count, first, second, places, &error));
    m->values = ZI_NEW(&m->pool, double, zi_pattern_entries(&m->pattern));
    m->order = ZI_NEW(&m->pool, int32_t, n);
    for (int64_t k = 0; k < count; k++)
        m->values[places[k]] += weights[k];
    for (int32_t j = 0; j < n; j++) {
        m->values[m->pattern.start[j]] += 4;
        m->order[j] = j;
    }
}

static void invert_densely(matrix *m)
{
    int64_t n = m->n;
    m->inverse = ZI_NEW(&m->pool, double, (n * n));
    for (int32_t j = 0; j < n; j++)
        for (int32_t e = m->pattern.start[j]; e < m->pattern.start[j + 1]; e++)
            m->inverse[j * n + m->pattern.row[e]] = m->values[e];
    assert_true(zi_cholesky(n, m->inverse));
    for (int64_t j = 0; j < n; j++)
        m->log_det += 2 * log(m->inverse[j * n + j]);
    zi_triangular_invert(n, m->inverse, n);
    zi_triangular_square(n, m->inverse);
    zi_mirror_lower(n, m->inverse);
}

static zi_iterative *prepare(matrix *m, layout given)
{
    zi_iterative *iterative = NULL;
    make_matrix(m, given);
    invert_densely(m);
    assert_ok(zi_iterative_new(&m->pool, &m->pattern, m->order, &iterative, &error));
    assert_true(zi_iterative_update(iterative, m->values));
    return iterative;
}

/* The root mean square of the errors in a selected inverse, each relative to its two SDs. */
static double inverse_error(matrix *m, zi_iterative *iterative, bool precise, bool diagonal)
{
    double *found = ZI_NEW(&m->pool, double, zi_pattern_entries(&m->pattern)), sum = 0, count = 0;
    zi_iterative_select_inverse(iterative, precise, found);
    for (int64_t j = 0; j < m->n; j++)
        for (int32_t e = m->pattern.start[j]; e < m->pattern.start[j + 1]; e++) {
            int64_t i = m->pattern.row[e];
            if ((i == j) != diagonal)
                continue;
            sum += pow(found[e] - m->inverse[j * m->n + i], 2) /
                   (m->inverse[i * m->n + i] * m->inverse[j * m->n + j]);
            count++;
        }
    return sqrt(sum / count);
}

static const layout layouts[] = {
    {2, 200, 4000, 1}, {2, 200, 800, 10}, {3, 150, 2000, 1}, {3, 150, 2000, 3, true}};

static void solves_and_has_a_root(void **state)
{
    enum {
        COLUMNS = 11
    };
    for (int k = 0; k < ZI_LENGTH(layouts); k++) {
        matrix m;
        zi_iterative *iterative = prepare(&m, layouts[k]);
        double *x = ZI_NEW(&m.pool, double, (COLUMNS + 1) * m.n), *last = x + COLUMNS * m.n;
        for (int64_t c = 1; c < COLUMNS; c++)
            x[c * m.n + 31 * c] = 1;
        zi_iterative_solve(iterative, true, COLUMNS, x);
        for (int64_t c = 0; c < COLUMNS; c++)
            for (int64_t i = 0; i < m.n; i++)
                assert_near(x[c * m.n + i], c == 0 ? 0 : m.inverse[31 * c * m.n + i], 1e-7);
        last[5] = 1;
        zi_iterative_apply_root(iterative, 'T', last);
        zi_iterative_apply_root(iterative, 'N', last);
        for (int64_t i = 0; i < m.n; i++)
            assert_near(last[i], m.inverse[5 * m.n + i], 1e-7);
        zi_pool_free(&m.pool);
    }
}

static void estimates_within_their_stated_errors(void **state)
{
    for (int k = 0; k < ZI_LENGTH(layouts); k++) {
        matrix m;
        zi_iterative *iterative = prepare(&m, layouts[k]);
        double noise = NAN, log_det = zi_iterative_log_det(iterative, &noise);
        assert_near(log_det, m.log_det, 3 * noise);
        assert_true(noise < 0.1 * sqrt((double)m.n));
        assert_true(inverse_error(&m, iterative, true, true) < 0.015);
        assert_true(inverse_error(&m, iterative, true, false) < 0.015);
        double *weights = ZI_NEW(&m.pool, double, m.n);
        bool refined = false;
        assert_ok(zi_iterative_refine(iterative, weights, 1, &refined, &error));
        assert_true(inverse_error(&m, iterative, false, true) < 0.04);
        zi_pool_free(&m.pool);
    }
}

static void takes_more_probes_for_a_stricter_goal(void **state)
{
    matrix m;
    zi_iterative *iterative = prepare(&m, layouts[0]);
    double *weights = ZI_NEW(&m.pool, double, m.n),
           before = inverse_error(&m, iterative, false, true);
    bool refined = false;
    zi_fill(weights, 1, m.n);
    assert_ok(zi_iterative_refine(iterative, weights, 1e-6, &refined, &error));
    assert_true(refined);
    assert_true(inverse_error(&m, iterative, false, true) < before / 3);
    zi_pool_free(&m.pool);
}

static void is_exact_for_nested_groups(void **state)
{
    matrix m;
    zi_iterative *iterative = prepare(&m, (layout){2, 100, 1000, 50, true});
    assert_near(zi_iterative_log_det(iterative, NULL), m.log_det, 1e-7);
    assert_true(inverse_error(&m, iterative, false, true) < 1e-10);
    assert_true(inverse_error(&m, iterative, false, false) < 1e-10);
    zi_pool_free(&m.pool);
}

/* Raising one factor's effects and lowering the other's leaves only the prior, here a negative one,
 * though no pivot of the incomplete factor shows it. */
static void finds_a_matrix_that_is_not_definite(void **state)
{
    matrix m;
    zi_iterative *iterative = prepare(&m, layouts[0]);
    for (int32_t j = 0; j < m.n; j++)
        m.values[m.pattern.start[j]] -= 4.5;
    assert_true(zi_iterative_update(iterative, m.values));
    assert_true(isnan(zi_iterative_log_det(iterative, NULL)));
    m.values[0] = -1;
    assert_false(zi_iterative_update(iterative, m.values));
    zi_pool_free(&m.pool);
}

static bool iterates(layout given)
{
    matrix m;
    zi_factor *factor = NULL;
    make_matrix(&m, given);
    assert_ok(
        zi_factor_new_unless_filled(&m.pool, &m.pattern, NULL, NULL, m.order, &factor, &error));
    bool found = zi_factor_iterative(factor) != NULL;
    zi_pool_free(&m.pool);
    return found;
}

static void stands_in_only_for_a_factor_that_fills_in(void **state)
{
    assert_false(iterates(layouts[0]));
    assert_true(iterates((layout){2, 1000, 20000, 1}));
    assert_true(iterates((layout){2, 8000, 40000, 1}));
    assert_false(iterates((layout){2, 8000, 40000, 1, true}));
}

TEST_MAIN(TEST(solves_and_has_a_root), TEST(estimates_within_their_stated_errors),
          TEST(takes_more_probes_for_a_stricter_goal), TEST(is_exact_for_nested_groups),
          TEST(finds_a_matrix_that_is_not_definite),
          TEST(stands_in_only_for_a_factor_that_fills_in))
