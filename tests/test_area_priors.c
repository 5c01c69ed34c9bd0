/* The penalised-complexity priors of CAR's rho and BYM2's mix, against dense eigenvalues. */
#include "linalg/dense.h"
#include "prior/distribution.h"
#include "support/support.h"
#include "terms/term.h"

enum {
    MOST_EDGES = 1400,
    PATH = 3
};

/* A square lattice, a path and an island. */
typedef struct {
    zi_pool pool;
    int32_t kind;
    int64_t size, edges, count;
    int32_t from[MOST_EDGES], to[MOST_EDGES];
    double *eigenvalues;
    zi_distance_table distance;
} fixture;

static void join(fixture *f, int32_t a, int32_t b)
{
    f->from[f->edges] = a;
    f->to[f->edges++] = b;
}

/* Of a component that is `size` areas from `first` on. For CAR they are those of D^-1/2 A D^-1/2.
 * For BYM2 they are the scaled intrinsic covariance's, without the 0 of the mean. */
static void add_eigenvalues(fixture *f, int64_t first, int64_t size)
{
    double *a = ZI_NEW(&f->pool, double, size *size), *degree = ZI_NEW(&f->pool, double, size);
    double *values = ZI_NEW(&f->pool, double, size), log_scale = 0;
    for (int pass = 0; pass < 2; pass++)
        for (int64_t e = 0; e < f->edges; e++) {
            int64_t i = f->from[e] - first, j = f->to[e] - first;
            if (i < 0 || i >= size)
                continue;
            degree[i] += pass == 0;
            degree[j] += pass == 0;
            a[i * size + j] = f->kind == ZIC_FIELD_CAR ? 1 / sqrt(degree[i] * degree[j]) : -1;
        }
    for (int64_t i = 0; f->kind == ZIC_FIELD_BYM2 && i < size; i++)
        a[i * size + i] = degree[i];
    assert_ok(zi_symmetric_eigen(size, a, values, &error));
    if (f->kind == ZIC_FIELD_CAR) {
        zi_copy(f->eigenvalues + f->count, values, size);
        f->count += size;
        return;
    }
    for (int64_t i = 0; i < size; i++) {
        double variance = 0;
        for (int64_t k = 1; k < size; k++)
            variance += a[k * size + i] * a[k * size + i] / values[k];
        log_scale += log(variance) / (double)size;
    }
    for (int64_t k = 1; k < size; k++)
        f->eigenvalues[f->count++] = exp(-log_scale) / values[k];
}

static void set_up(fixture *f, int32_t kind, int32_t side)
{
    int32_t cells = side * side;
    *f = (fixture){.kind = kind, .size = cells + PATH + 1};
    for (int32_t i = 0; i < cells; i++) {
        if (i % side < side - 1)
            join(f, i, i + 1);
        if (i + side < cells)
            join(f, i, i + side);
    }
    for (int32_t i = cells; i < cells + PATH - 1; i++)
        join(f, i, i + 1);
    f->eigenvalues = ZI_NEW(&f->pool, double, f->size);
    add_eigenvalues(f, 0, cells);
    add_eigenvalues(f, cells, PATH);

    zic_design *design = NULL;
    zic_graph *graph = NULL;
    zi_term term;
    assert_ok(zic_design_new(2, NULL, 1, &design, &error));
    assert_ok(zic_graph_from_indices(f->size, f->edges, f->from, f->to, &graph, &error));
    assert_ok(zic_design_set_graph(design, graph, &error));
    assert_ok(
        zic_design_add_area_field(design, ZIC_PART_COUNT, kind, (int32_t[]){0, 1}, NULL, &error));
    assert_ok(zi_term_create(&term, &f->pool, design->latent, design, ZI_FOR_POSTERIOR, &error));
    assert_ok(term.kind->distance(&term, &f->distance, &error));
    zic_graph_free(graph);
    zic_design_free(design);
}

static double exact_distance(const fixture *f, double t)
{
    double sum = 0, p = 1 / (1 + exp(-t));
    for (int64_t k = 0; k < f->count; k++) {
        double e = f->eigenvalues[k];
        double excess = f->kind == ZIC_FIELD_CAR ? p * e / (1 - p * e) : p * (e - 1);
        sum += excess - log1p(excess);
    }
    return sqrt(sum);
}

static double mass_below(const zi_scalar_prior *prior, double end)
{
    static const double step = 0.002;
    double sum = 0, slope;
    for (int i = 0; i < 40000; i++)
        sum += exp(zi_scalar_prior_at(prior, end - (i + 0.5) * step, &slope)) * step;
    return sum;
}

static void check(int32_t kind, int32_t side, double u, double alpha)
{
    fixture f;
    zi_scalar_prior prior;
    set_up(&f, kind, side);
    assert_true(zi_scalar_prior_init(&prior, &(zi_prior_law){ZIC_PRIOR_PC, {u, alpha}},
                                     ZI_DOMAIN_UNIT, &f.distance));
    double limit = log(u / (1 - u)), rate = prior.rate;
    double total = kind == ZIC_FIELD_CAR ? 1 : -expm1(-rate * exact_distance(&f, INFINITY));
    assert_near(-expm1(-rate * exact_distance(&f, limit)) / total, alpha, 1e-4);
    assert_near(mass_below(&prior, 40), 1, 1e-6);
    assert_near(mass_below(&prior, limit), alpha, 1e-6);
    for (int k = -50; k <= 50; k++) {
        double t = 0.31 * k, slope;
        double change = zi_scalar_prior_at(&prior, t + 1e-6, &slope) -
                        zi_scalar_prior_at(&prior, t - 1e-6, &slope);
        double found = zi_scalar_prior_at(&prior, t, &slope);
        assert_near(slope, change / 2e-6, 1e-5 * (1 + fabs(slope)));
        double rise = (exact_distance(&f, t + 1e-3) - exact_distance(&f, t - 1e-3)) / 2e-3;
        double expected = log(rate * rise / total) - rate * exact_distance(&f, t);
        if (expected > -20)
            assert_near(found, expected, fabs(t) < 6 ? 2e-3 : 2e-2);
    }
    zi_pool_free(&f.pool);
}

static void bym2_matches_its_eigenvalues(void **state)
{
    check(ZIC_FIELD_BYM2, 3, 0.5, 2.0 / 3);
    check(ZIC_FIELD_BYM2, 25, 0.2, 0.9);
}

/* The first is R-INLA's default. */
static void bym2_takes_any_probability(void **state)
{
    check(ZIC_FIELD_BYM2, 3, 0.5, 0.5);
    check(ZIC_FIELD_BYM2, 10, 0.5, 0.5);
    check(ZIC_FIELD_BYM2, 3, 0.5, 0.2);
}

/* The larger graph is factorised, not diagonalised. */
static void car_matches_its_eigenvalues(void **state)
{
    check(ZIC_FIELD_CAR, 3, 0.9, 2.0 / 3);
    check(ZIC_FIELD_CAR, 25, 0.5, 0.1);
}

static void impossible_statements_are_refused(void **state)
{
    static const double refused[][2] = {{0, 0.5}, {1, 0.5}, {-1, 0.5}, {2, 0.5}};
    fixture f;
    zi_scalar_prior prior;
    set_up(&f, ZIC_FIELD_BYM2, 3);
    for (size_t k = 0; k < ZI_LENGTH(refused); k++) {
        zi_prior_law law = {ZIC_PRIOR_PC, {refused[k][0], refused[k][1]}};
        assert_false(zi_scalar_prior_init(&prior, &law, ZI_DOMAIN_UNIT, &f.distance));
    }
    assert_false(zi_scalar_prior_init(&prior, &(zi_prior_law){ZIC_PRIOR_PC, {0.5, 0.7}},
                                      ZI_DOMAIN_UNIT, NULL));
    zi_pool_free(&f.pool);
}

TEST_MAIN(TEST(bym2_matches_its_eigenvalues), TEST(bym2_takes_any_probability),
          TEST(car_matches_its_eigenvalues), TEST(impossible_statements_are_refused))
