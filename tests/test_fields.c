/* The time, area and point terms against their definitions, by dense algebra. */
#include "latent/latent.h"
#include "linalg/dense.h"
#include "linalg/factor.h"
#include "support/support.h"
#include "terms/points/places.h"

#include <gsl/gsl_sf_bessel.h>

enum {
    ROWS = 12,
    AREAS = 9
};

/* A cycle with a chord, a path and an island. No row lies in area 2. */
static const int32_t from[] = {0, 1, 2, 3, 4, 0, 5, 6}, to[] = {1, 2, 3, 4, 0, 2, 6, 7};
static const int32_t areas[ROWS] = {0, 1, 3, 4, 5, 6, 7, 8, 0, 1, 5, 8};
static const double times[ROWS] = {1, 2, 3, 5, 6, 9, 1, 2, 3, 5, 6, 9};
static const double east[ROWS] = {0, 1, 2.2, 0.3, 1.4, 2, 0.1, 1.1, 2.4, 1, 0, 0.6};
static const double north[ROWS] = {0, 0.2, 0, 1, 1.1, 0.9, 2, 1.8, 2.1, 0.2, 0, 0.5};

typedef struct {
    zi_pool pool;
    zic_design *design;
    zi_term term;
} fixture;

static zic_design *new_design(int64_t rows)
{
    zic_design *design = NULL;
    zic_graph *graph = NULL;
    assert_ok(zic_design_new(rows, NULL, 1, &design, &error));
    assert_ok(zic_graph_from_indices(AREAS, ZI_LENGTH(from), from, to, &graph, &error));
    assert_ok(zic_design_set_graph(design, graph, &error));
    zic_graph_free(graph);
    return design;
}

static void create_term(fixture *f)
{
    assert_ok(
        zi_term_create(&f->term, &f->pool, f->design->latent, f->design, ZI_FOR_POSTERIOR, &error));
}

static fixture declare(int32_t kind, const double *product_times)
{
    fixture f = {.design = new_design(ROWS)};
    if (kind <= ZIC_FIELD_RW2)
        assert_ok(zic_design_add_time_field(f.design, ZIC_PART_COUNT, kind, times, &error));
    else if (kind <= ZIC_FIELD_BYM2)
        assert_ok(zic_design_add_area_field(f.design, ZIC_PART_COUNT, kind, areas, product_times,
                                            &error));
    else
        assert_ok(zic_design_add_point_field(f.design, ZIC_PART_COUNT, kind, east, north,
                                             product_times, &error));
    assert_ok(zic_design_set_mesh_lengths(f.design, 1.5, 0, 0, &error));
    return f;
}

static void release(fixture *f)
{
    zi_pool_free(&f->pool);
    zic_design_free(f->design);
}

static zi_precision precision_at(fixture *f, const double *hyper)
{
    zi_precision q;
    assert_ok(zi_precision_init(&q, &f->pool, &f->term, &error));
    assert_ok(f->term.kind->precision(&f->term, hyper, true, &q, &error));
    return q;
}

static zi_factor *factor_of(fixture *f, const zi_precision *q)
{
    zi_factor *factor;
    bool definite;
    assert_ok(zi_factor_new(&f->pool, &f->term.pattern, &f->term.constraints, f->term.order,
                            &factor, &error));
    assert_ok(zi_factor_update(factor, q->values, &definite, &error));
    assert_true(definite);
    return factor;
}

/* The prior covariance of the field among a design's rows, with the unseen part. */
static double *covariance_of(fixture *f, const zic_design *design, const double *hyper)
{
    int64_t n = f->term.pattern.size, rows = design->rows;
    zi_map map;
    zi_precision q = precision_at(f, hyper);
    assert_ok(
        f->term.kind->map(&f->term, design->latent, design, hyper, false, &f->pool, &map, &error));
    double *z = ZI_NEW(&f->pool, double, n *rows),
           *covariance = ZI_NEW(&f->pool, double, rows *rows);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t k = 0; k < map.column_count; k++)
            z[i * n + map.columns[k].index[i]] += zi_z_column_value(&map.columns[k], i);
    double *solved = zi_pool_copy(&f->pool, z, n * rows, sizeof *z);
    zi_factor_solve(factor_of(f, &q), rows, solved);
    zi_gemm('T', 'N', rows, rows, n, 1, z, n, solved, n, 0, covariance, rows);
    for (int64_t i = 0; map.unseen_count > 0 && i < rows; i++)
        covariance[i * rows + i] += pow(zi_z_column_value(map.unseen, i), 2);
    return covariance;
}

static void check_determinant_and_slopes(fixture *f)
{
    static const double step = 1e-5;
    double hyper[3];
    create_term(f);
    for (int64_t k = 0; k < f->term.hyper_count; k++)
        hyper[k] = f->term.hypers[k].start + 0.3 - 0.55 * (double)k;
    zi_precision q = precision_at(f, hyper);
    assert_near(q.log_det, zi_factor_log_det(factor_of(f, &q)), 1e-3);
    int64_t entries = zi_pattern_entries(&f->term.pattern);
    for (int64_t k = 0; k < f->term.hyper_count; k++) {
        double centre = hyper[k];
        hyper[k] += step;
        zi_precision above = precision_at(f, hyper);
        hyper[k] -= 2 * step;
        zi_precision below = precision_at(f, hyper);
        hyper[k] = centre;
        assert_near(q.log_det_slopes[k], (above.log_det - below.log_det) / (2 * step), 1e-4);
        for (int64_t e = 0; e < entries; e++)
            assert_near(q.slopes[k * entries + e], (above.values[e] - below.values[e]) / (2 * step),
                        1e-6 * (1 + fabs(q.values[e])));
    }
    json_t *saved = zi_term_save(&f->term);
    assert_ok(zi_term_load(&f->term, &f->pool, saved, &error));
    json_decref(saved);
    assert_memory_equal(precision_at(f, hyper).values, q.values, (size_t)entries * sizeof(double));
    release(f);
}

static void determinants_slopes_and_saved_terms_agree(void **state)
{
    for (int32_t kind = ZIC_FIELD_AR1; kind <= ZIC_FIELD_EXPONENTIAL; kind++)
        for (int product = 0; product <= (kind >= ZIC_FIELD_CAR); product++) {
            fixture f = declare(kind, product ? times : NULL);
            check_determinant_and_slopes(&f);
        }
    for (int k = 0; k < 4; k++) {
        fixture f = declare(ZIC_FIELD_MATERN, NULL);
        assert_ok(zic_design_set_knots(f.design, 4 + 2 * k, NULL, NULL, &error));
        assert_ok(zic_design_set_smoothness(f.design, (double[]){0.5, 1, 1.5, 2.5}[k], &error));
        check_determinant_and_slopes(&f);
    }
    for (int32_t points = ZIC_POINTS_MESH; points <= ZIC_POINTS_NEIGHBOURS; points++) {
        fixture f = declare(ZIC_FIELD_MATERN, times);
        assert_ok(zic_design_set_points(f.design, points, &error));
        check_determinant_and_slopes(&f);
    }
    /* This mesh is too large to be diagonalised. */
    fixture fine = declare(ZIC_FIELD_MATERN, NULL);
    assert_ok(zic_design_set_mesh_lengths(fine.design, 0.12, 0, 0, &error));
    check_determinant_and_slopes(&fine);
}

static void ar1_counts_gaps_and_forecasts(void **state)
{
    static const double later[] = {2, 4, 9, 12, -1};
    for (int sign = -1; sign <= 1; sign += 2) {
        double phi = sign * 0.7, hyper[] = {log(1.5), atanh(phi)};
        fixture f = declare(ZIC_FIELD_AR1, NULL);
        create_term(&f);
        zic_design *design = new_design(ZI_LENGTH(later));
        assert_ok(zic_design_add_time_field(design, ZIC_PART_COUNT, ZIC_FIELD_AR1, later, &error));
        const double *c = covariance_of(&f, design, hyper);
        for (int i = 0; i < design->rows; i++)
            for (int j = 0; j < design->rows; j++)
                assert_near(c[i * design->rows + j], 2.25 * pow(phi, fabs(later[i] - later[j])),
                            1e-10);
        zic_design_free(design);
        release(&f);
    }
}

static double contrast(const double *c, int count, const double *weights)
{
    double variance = 0;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < count; j++)
            variance += weights[i] * weights[j] * c[i * ROWS + j];
    return variance;
}

static void walks_have_independent_scaled_steps(void **state)
{
    fixture f = declare(ZIC_FIELD_RW1, NULL);
    create_term(&f);
    const double *c = covariance_of(&f, f.design, (double[]){log(2)});
    double unit = contrast(c, 2, (double[]){-1, 1}), log_variances = 0;
    assert_relative(contrast(c, 6, (double[]){0, 0, 0, 0, -1, 1}), 3 * unit, 1e-6);
    assert_relative(contrast(c, 6, (double[]){-1, 0, 0, 0, 0, 1}), 8 * unit, 1e-6);
    assert_near(contrast(c, 6, (double[]){1, 1, 1, 1, 1, 1}), 0, 1e-8);
    for (int i = 0; i < 6; i++)
        log_variances += log(c[i * ROWS + i]);
    assert_near(log_variances / 6, log(4), 1e-6);
    release(&f);

    /* A change of slope has a variance in proportion to the mean of its two gaps. */
    f = declare(ZIC_FIELD_RW2, NULL);
    create_term(&f);
    c = covariance_of(&f, f.design, (double[]){0});
    unit = contrast(c, 3, (double[]){1, -2, 1});
    assert_relative(contrast(c, 4, (double[]){0, 1, -1.5, 0.5}), 1.5 * unit, 1e-6);
    assert_relative(contrast(c, 4, (double[]){1, -1, -0.5, 0.5}), 2.5 * unit, 1e-6);
    release(&f);
}

static void car_times_ar1_is_separable(void **state)
{
    double rho = 0.8, phi = 0.6, q[AREAS * AREAS] = {0};
    for (int e = 0; e < ZI_LENGTH(from); e++) {
        q[from[e] * AREAS + to[e]] = q[to[e] * AREAS + from[e]] = -rho;
        q[from[e] * AREAS + from[e]]++;
        q[to[e] * AREAS + to[e]]++;
    }
    q[AREAS * AREAS - 1] = 1;
    assert_true(zi_cholesky(AREAS, q));
    fixture f = declare(ZIC_FIELD_CAR, times);
    create_term(&f);
    static const double later[ROWS] = {1, 2, 3, 5, 6, 9, 11, 2, 3, 5, 6, 9};
    zic_design *design = new_design(ROWS);
    assert_ok(
        zic_design_add_area_field(design, ZIC_PART_COUNT, ZIC_FIELD_CAR, areas, later, &error));
    const double *c =
        covariance_of(&f, design, (double[]){log(2), log(rho / (1 - rho)), atanh(phi)});
    for (int i = 0; i < ROWS; i++) {
        double column[AREAS] = {0};
        column[areas[i]] = 1;
        zi_cholesky_solve(AREAS, q, column);
        for (int j = 0; j < ROWS; j++)
            assert_near(c[i * ROWS + j], 4 * column[areas[j]] * pow(phi, fabs(later[i] - later[j])),
                        1e-10);
    }
    zic_design_free(design);
    release(&f);
}

/* The constrained variances on a path of three are 5/9, 2/9 and 5/9, and its ends have -4/9. */
static void intrinsic_fields_are_scaled_in_each_component(void **state)
{
    double scale = cbrt(50.0) / 9;
    for (int32_t kind = ZIC_FIELD_ICAR; kind <= ZIC_FIELD_BYM2; kind++) {
        double mix = kind == ZIC_FIELD_ICAR ? 1 : 0.75;
        fixture f = declare(kind, NULL);
        create_term(&f);
        const double *c = covariance_of(&f, f.design, (double[]){log(3), log(3)});
        assert_near(c[4 * ROWS + 4], 9 * (mix * 5 / 9 / scale + 1 - mix), 1e-5);
        assert_near(c[5 * ROWS + 5], 9 * (mix * 2 / 9 / scale + 1 - mix), 1e-5);
        assert_near(c[4 * ROWS + 6], 9 * mix * -4 / 9 / scale, 1e-5);
        assert_near(c[7 * ROWS + 7], 9, 1e-5);
        assert_near(c[4], 0, 1e-8);
        release(&f);
    }
}

static double distance_between(int i, int j)
{
    return hypot(east[i] - east[j], north[i] - north[j]);
}

/* The variance of a point field whose standard deviation is 1.5, with its documented nugget. */
static const double point_variance = 2.25 * (1 + 1e-6);

static void dense_fields_are_exact_and_knots_keep_the_variance(void **state)
{
    double hyper[] = {log(1.5), log(2)};
    fixture f = declare(ZIC_FIELD_EXPONENTIAL, NULL);
    create_term(&f);
    const double *c = covariance_of(&f, f.design, hyper);
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < ROWS; j++)
            assert_near(c[i * ROWS + j],
                        distance_between(i, j) == 0 ? point_variance
                                                    : 2.25 * exp(-distance_between(i, j)),
                        1e-6);
    zic_design *design = new_design(2);
    assert_ok(zic_design_add_point_field(design, ZIC_PART_COUNT, ZIC_FIELD_EXPONENTIAL,
                                         (double[]){0, 0.3}, (double[]){0, 0.4}, NULL, &error));
    c = covariance_of(&f, design, hyper);
    assert_near(c[1], 2.25 * exp(-0.5), 1e-6);
    assert_near(c[3], point_variance, 1e-6);
    zic_design_free(design);
    release(&f);

    f = declare(ZIC_FIELD_EXPONENTIAL, NULL);
    assert_ok(zic_design_set_knots(f.design, 2, (double[]){1, 100}, (double[]){1, 100}, &error));
    create_term(&f);
    c = covariance_of(&f, f.design, hyper);
    assert_near(c[0], point_variance, 1e-6);
    assert_near(c[3], 2.25 * exp(-sqrt(2) - 0.7), 1e-6);
    release(&f);
}

static double error_of_mesh(double edge)
{
    double range = 1.5, worst = 0;
    fixture f = declare(ZIC_FIELD_MATERN, NULL);
    assert_ok(zic_design_set_mesh_lengths(f.design, edge, 0, 3, &error));
    create_term(&f);
    const double *c = covariance_of(&f, f.design, (double[]){0, log(range)});
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < ROWS; j++) {
            double x = sqrt(8) / range * distance_between(i, j);
            worst = fmax(worst, fabs(c[i * ROWS + j] - (x > 0 ? x * gsl_sf_bessel_K1(x) : 1)));
        }
    release(&f);
    return worst;
}

static void spde_approaches_the_exact_matern(void **state)
{
    double coarse = error_of_mesh(0.6), middle = error_of_mesh(0.2), fine = error_of_mesh(0.05);
    print_message("# largest errors %.4f %.4f %.4f\n", coarse, middle, fine);
    assert_true(middle < 0.7 * coarse && fine < 0.7 * middle);
    assert_true(fine < 0.05);
}

/* Chicago and St Louis are 422 km apart, by the haversine formula on a sphere of radius 6371. */
static void longitude_and_latitude_give_kilometres(void **state)
{
    fixture f = {.design = new_design(2)};
    assert_ok(zic_design_add_point_field(f.design, ZIC_PART_COUNT, ZIC_FIELD_EXPONENTIAL,
                                         (double[]){-87.6298, -90.1994},
                                         (double[]){41.8781, 38.627}, NULL, &error));
    assert_ok(zic_design_set_coordinates(f.design, ZIC_COORDINATES_LONLAT, &error));
    create_term(&f);
    assert_near(-500 * log(covariance_of(&f, f.design, (double[]){0, log(1000)})[1]), 422.1, 0.3);
    release(&f);
}

static void built_meshes_keep_their_lengths(void **state)
{
    zic_mesh *built = NULL;
    assert_ok(zic_mesh_build(ROWS, east, north, 0.3, 0, 1, &built, &error));
    const zi_mesh *mesh = &built->mesh;
    for (int64_t t = 0; t < mesh->triangle_count; t++) {
        zi_point c[3];
        zi_mesh_triangle(mesh, t, c);
        for (int k = 0; k < 3 && hypot(c[0].x - 1.1, c[0].y - 1) < 0.8; k++)
            assert_true(zi_distance(c[k], c[(k + 1) % 3]) <= 0.3 + 1e-12);
    }
    assert_near(zi_bounding_box(mesh->vertex_count, mesh->vertices).high.x, 3.4, 0.1);
    zic_mesh_free(built);
    assert_ok(zic_mesh_build(3, (double[]){0, 1, 2}, (double[]){5, 5, 5}, 0, 0, 0, &built, &error));
    zic_mesh_free(built);
    assert_fails(zic_mesh_build(2, (double[]){1, 1}, (double[]){1, 1}, 0, 0, 0, &built, &error),
                 ZIC_ERROR_DATA, "two distinct places");
    assert_fails(zic_mesh_build(ROWS, east, north, 1e-6, 0, 0, &built, &error), ZIC_ERROR_ARGUMENT,
                 "choose a longer one");
}

static void an_area_outside_the_graph_is_named(void **state)
{
    fixture f = {.design = new_design(2)};
    zi_map map;
    assert_ok(zic_design_add_area_field(f.design, ZIC_PART_ZERO, ZIC_FIELD_CAR, (int32_t[]){0, 77},
                                        NULL, &error));
    create_term(&f);
    assert_fails(
        f.term.kind->map(&f.term, f.design->latent, f.design, NULL, false, &f.pool, &map, &error),
        ZIC_ERROR_DATA, "area \"77\"");
    release(&f);
}

/* The precision of each is singular, so its factor must lift anchors. */
static void draws_of_intrinsic_fields_have_their_covariance(void **state)
{
    for (int32_t kind = ZIC_FIELD_RW1; kind <= ZIC_FIELD_BYM2; kind++) {
        fixture f = declare(kind, NULL);
        create_term(&f);
        int64_t n = f.term.pattern.size;
        zi_precision q = precision_at(&f, (double[]){0.3, 0.5});
        zi_factor *factor = factor_of(&f, &q);
        for (int64_t j = 0; j < n; j++) {
            double solved[2 * AREAS] = {0}, squared[2 * AREAS] = {0}, work[4 * AREAS];
            solved[j] = squared[j] = 1;
            if (f.term.kind->solve)
                f.term.kind->solve(&f.term, &q, solved);
            else
                zi_factor_solve(factor, 1, solved);
            zi_factor_apply_root(factor, 'T', squared, work);
            zi_factor_apply_root(factor, 'N', squared, work);
            for (int64_t i = 0; i < n; i++)
                assert_near(squared[i], solved[i], 1e-10);
        }
        release(&f);
    }
}

static void a_fit_gives_each_terms_covariance(void **state)
{
    zic_table *table = NULL;
    zic_design *design = NULL;
    zic_spec *spec = NULL;
    zic_fit *fit = NULL;
    assert_ok(
        zic_table_read_csv(SOURCE_PATH("tests/data/epilepsy-visits.csv"), NULL, &table, &error));
    assert_ok(zic_spec_new(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE, &spec, &error));
    assert_ok(zic_spec_set_method(spec, ZIC_METHOD_LAPLACE, &error));
    assert_ok(
        zic_design_from_formula(table, "y ~ (period | subject) + ar1(period)", &design, &error));
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    double x[6], grouped[4], series[16];
    assert_ok(zic_fit_values(fit, ZIC_VALUES_ESTIMATE, x, 6, &error));
    assert_int_equal(zic_fit_latent_count(fit), 2);
    assert_true(zic_fit_latent_is_exchangeable(fit, 0) && !zic_fit_latent_is_exchangeable(fit, 1));
    assert_ok(zic_fit_latent_covariance(fit, 0, grouped, 4, &error));
    assert_relative(grouped[1], x[1] * x[2] * x[3], 1e-12);
    assert_relative(grouped[3], x[2] * x[2], 1e-12);
    assert_ok(zic_fit_latent_covariance(fit, 1, series, 16, &error));
    for (int lag = 0; lag < 4; lag++)
        assert_relative(series[lag], x[4] * x[4] * pow(x[5], lag), 1e-6);
    assert_fails(zic_fit_latent_covariance(fit, 2, series, 16, &error), ZIC_ERROR_ARGUMENT,
                 "2 latent terms");
    zic_fit_free(fit);
    zic_design_free(design);
    zic_spec_free(spec);
    zic_table_free(table);
}

TEST_MAIN(TEST(draws_of_intrinsic_fields_have_their_covariance),
          TEST(a_fit_gives_each_terms_covariance), TEST(determinants_slopes_and_saved_terms_agree),
          TEST(ar1_counts_gaps_and_forecasts), TEST(walks_have_independent_scaled_steps),
          TEST(car_times_ar1_is_separable), TEST(intrinsic_fields_are_scaled_in_each_component),
          TEST(dense_fields_are_exact_and_knots_keep_the_variance),
          TEST(spde_approaches_the_exact_matern), TEST(longitude_and_latitude_give_kilometres),
          TEST(built_meshes_keep_their_lengths), TEST(an_area_outside_the_graph_is_named))
