/* The sparse factor against dense LAPACK, in both of CHOLMOD's layouts. */
#include "base/random.h"
#include "linalg/dense.h"
#include "linalg/factor.h"
#include "support/support.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    zi_pool pool;
    int64_t n;
    zi_pattern pattern;
    double *values, *dense;
} matrix;

/* A random graph's Laplacian plus the identity. */
static void make_matrix(matrix *m, int64_t n, int64_t edges)
{
    *m = (matrix){.n = n};
    zi_random random;
    zi_random_init(&random, 5, (uint64_t)edges);
    int32_t *first = ZI_NEW(&m->pool, int32_t, edges), *second = ZI_NEW(&m->pool, int32_t, edges);
    int32_t *places = ZI_NEW(&m->pool, int32_t, edges);
    for (int64_t k = 0; k < edges; k++) {
        first[k] = (int32_t)zi_random_index(&random, n + 1) - 1;
        second[k] = (int32_t)zi_random_index(&random, n);
    }
    assert_ok(
        zi_pattern_from_pairs(&m->pattern, &m->pool, n, edges, first, second, places, &error));
    m->values = ZI_NEW(&m->pool, double, zi_pattern_entries(&m->pattern));
    m->dense = ZI_NEW(&m->pool, double, n *n);
    for (int64_t k = 0; k < edges; k++) {
        assert_int_equal(places[k],
                         first[k] < 0 ? -1 : zi_pattern_find(&m->pattern, first[k], second[k]));
        if (first[k] < 0)
            continue;
        double weight = zi_random_uniform(&random);
        m->values[places[k]] -= weight;
        m->values[m->pattern.start[first[k]]] += weight;
        m->values[m->pattern.start[second[k]]] += weight;
    }
    for (int64_t j = 0; j < n; j++) {
        m->values[m->pattern.start[j]] += 1;
        for (int32_t e = m->pattern.start[j]; e < m->pattern.start[j + 1]; e++)
            m->dense[j * n + m->pattern.row[e]] = m->values[e];
    }
}

/* A constraint is the limit of a penalty, so a large one gives the expected results. */
static void check_against_dense(int64_t n, int64_t edges, bool constrained)
{
    matrix m;
    make_matrix(&m, n, edges);
    const int32_t start[] = {0, 3, 5}, index[] = {0, 4, 7, 4, 9};
    const double value[] = {1, 2, -1, 1, 3}, penalty = 1e7, tolerance = constrained ? 1e-5 : 1e-11;
    zi_constraints c = {constrained ? 2 : 0, start, index, value};
    for (int k = 0; k < c.count; k++)
        for (int a = start[k]; a < start[k + 1]; a++)
            for (int b = a; b < start[k + 1]; b++)
                m.dense[index[a] * n + index[b]] += penalty * value[a] * value[b];
    assert_true(zi_cholesky(n, m.dense));
    double log_det = constrained ? -log(penalty * penalty * (6 * 10 - 2 * 2)) : 0;
    double *inverse = ZI_NEW(&m.pool, double, n *n), *solved = ZI_NEW(&m.pool, double, n *n);
    for (int64_t j = 0; j < n; j++) {
        log_det += 2 * log(m.dense[j * n + j]);
        inverse[j * n + j] = solved[j * n + j] = 1;
        zi_cholesky_solve(n, m.dense, inverse + j * n);
    }

    zi_factor *factor;
    bool definite;
    assert_ok(zi_factor_new(&m.pool, &m.pattern, &c, NULL, &factor, &error));
    for (int round = 0; round < 4; round++) {
        m.values[m.pattern.start[3]] *= -1;
        assert_ok(zi_factor_update(factor, m.values, &definite, &error));
        assert_int_equal(definite, round % 2);
    }
    assert_near(zi_factor_log_det(factor), log_det, tolerance);
    zi_factor_solve(factor, 1, solved);
    zi_factor_solve(factor, n - 1, solved + n);
    for (int64_t k = 0; k < n * n; k++)
        assert_near(solved[k], inverse[k], tolerance);
    double *selected = ZI_NEW(&m.pool, double, zi_pattern_entries(&m.pattern));
    assert_ok(zi_factor_select_inverse(factor, selected, &error));
    for (int64_t j = 0; j < n; j++)
        for (int32_t e = m.pattern.start[j]; e < m.pattern.start[j + 1]; e++)
            assert_near(selected[e], inverse[j * n + m.pattern.row[e]], tolerance);
    double *x = ZI_NEW(&m.pool, double, 3 * n);
    x[4] = 1;
    zi_factor_apply_root(factor, 'T', x, x + n);
    zi_factor_apply_root(factor, 'N', x, x + n);
    for (int64_t i = 0; i < n; i++)
        assert_near(x[i], inverse[4 * n + i], tolerance);
    zi_pool_free(&m.pool);
}

static void matches_dense_algebra(void **state)
{
    for (int constrained = 0; constrained < 2; constrained++) {
        check_against_dense(12, 0, constrained);
        check_against_dense(60, 90, constrained);
        check_against_dense(500, 2500, constrained);
    }
}

/* The last panel is wider than a product's blocks, in both directions. */
static void every_instruction_set_matches(void **state)
{
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    for (int isa = 0; isa < ZI_LENGTH(names); isa++) {
        setenv("ZICOUNT_ISA", names[isa], 1);
        check_against_dense(431, 9000, false);
    }
    unsetenv("ZICOUNT_ISA");
}

static int count_threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    while (tasks && readdir(tasks))
        count++;
    if (tasks)
        closedir(tasks);
    return count;
}

static void starts_no_threads_and_survives_a_fork(void **state)
{
    matrix m;
    make_matrix(&m, 900, 6000);
    zi_factor *factor;
    bool definite;
    assert_ok(zi_factor_new(&m.pool, &m.pattern, NULL, NULL, &factor, &error));
    assert_ok(zi_factor_update(factor, m.values, &definite, &error));
    assert_int_equal(count_threads(), *(int *)*state);
    double log_det = zi_factor_log_det(factor);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(zi_factor_update(factor, m.values, &definite, NULL) != ZIC_OK ||
              zi_factor_log_det(factor) != log_det);
    }
    int outcome = -1;
    assert_int_equal(waitpid(child, &outcome, 0), child);
    assert_int_equal(outcome, 0);
    zi_pool_free(&m.pool);
}

static int note_threads(void **state)
{
    static int count;
    count = count_threads();
    *state = &count;
    return 0;
}

TEST_MAIN(cmocka_unit_test_setup(starts_no_threads_and_survives_a_fork, note_threads),
          TEST(matches_dense_algebra), TEST(every_instruction_set_matches))
