/* exponential(x, y), and matern(x, y) without a mesh: a field with a dense covariance on knots.
 *
 * Any other place is its kriging prediction from the knots plus an independent error of the kriging
 * variance, which is the modified predictive process (Finley, Sang, Banerjee and Gelfand 2009).
 * When every place is a knot the covariance is exact. The effects are the other places, then the
 * knots. With the knots' correlation C, a place's correlations c with them, b = C^-1 c and
 * d = 1 - c' b, at a standard deviation of 1,
 *
 *     u' Q u = k' C^-1 k + sum (u_s - b_s' k)^2 / d_s. */
#include "geometry/saved.h"
#include "linalg/dense.h"
#include "terms/points/places.h"

#include <gsl/gsl_sf_bessel.h>

enum {
    DEFAULT_KNOTS = 64
};

/* Keeps C definite, and d positive, when places nearly coincide. */
static const double NUGGET = 1e-8;

typedef struct {
    zi_places places;
    double smoothness;
    int64_t knot_count, other_count;
    zi_point *knots, *others; /* both sorted */
} kriging;

/* Knots by knots, then knots by places. The slopes are derivatives in the log range. */
typedef struct {
    double *inverse, *c_slope, *product, *block, *block_slope;
    double *cross, *cross_slope, *b, *b_slope, *d;
} workspace;

/* The Matern correlation at x = kappa distance, and minus its derivative in log x. */
static double matern(double smoothness, double x, double *slope)
{
    *slope = 0;
    if (x < 1e-100 || x > 200)
        return x < 1;
    double decay = exp(-x);
    if (smoothness == 1) {
        *slope = x * x * gsl_sf_bessel_K0_scaled(x) * decay;
        return x * gsl_sf_bessel_K1_scaled(x) * decay;
    }
    *slope = decay * x * (smoothness == 0.5 ? 1 : smoothness == 1.5 ? x : x * (1 + x) / 3);
    return decay * (smoothness == 0.5 ? 1 : smoothness == 1.5 ? 1 + x : 1 + x + x * x / 3);
}

static double kappa_of(const kriging *self, const double *hyper)
{
    return sqrt(8 * self->smoothness) * exp(-hyper[1]);
}

/* Fills `inverse` with C^-1 and `c_slope`, and returns log det C, or NaN. */
static double invert_knots(const kriging *self, double kappa, workspace *work)
{
    int64_t m = self->knot_count;
    double *c = work->product, log_det = 0;
    for (int64_t j = 0; j < m; j++) {
        zi_fill(c + j * m, 0, j);
        for (int64_t i = j; i < m; i++)
            c[j * m + i] =
                matern(self->smoothness, kappa * zi_distance(self->knots[i], self->knots[j]),
                       &work->c_slope[j * m + i]);
        c[j * m + j] += NUGGET;
    }
    if (!zi_cholesky(m, c))
        return NAN;
    for (int64_t j = 0; j < m; j++)
        log_det += 2 * log(c[j * m + j]);
    zi_triangular_invert(m, c, m);
    zi_fill(work->inverse, 0, m * m);
    zi_syrk('T', m, m, 1, c, m, work->inverse, m);
    zi_mirror_lower(m, work->inverse);
    zi_mirror_lower(m, work->c_slope);
    return log_det;
}

/* Fills `cross`, its slope, b and d for `count` places. */
static void krige(const kriging *self, double kappa, int64_t count, const zi_point *at,
                  workspace *work)
{
    int64_t m = self->knot_count;
    for (int64_t s = 0; s < count; s++)
        for (int64_t j = 0; j < m; j++)
            work->cross[s * m + j] =
                matern(self->smoothness, kappa * zi_distance(at[s], self->knots[j]),
                       &work->cross_slope[s * m + j]);
    zi_gemm('N', 'N', m, count, m, 1, work->inverse, m, work->cross, m, 0, work->b, m);
    for (int64_t s = 0; s < count; s++)
        work->d[s] = NUGGET + fmax(1 - zi_dot(m, work->cross + s * m, work->b + s * m), 0);
}

static workspace *new_workspace(zi_pool *pool, int64_t m, int64_t count)
{
    workspace *work = ZI_NEW(pool, workspace, 1);
    if (work == NULL)
        return NULL;
    double **squares[] = {&work->inverse, &work->c_slope, &work->product, &work->block,
                          &work->block_slope};
    double **oblongs[] = {&work->cross, &work->cross_slope, &work->b, &work->b_slope};
    for (int k = 0; k < ZI_LENGTH(squares); k++)
        *squares[k] = ZI_NEW_RAW(pool, double, m *m);
    for (int k = 0; k < ZI_LENGTH(oblongs); k++)
        *oblongs[k] = ZI_NEW_RAW(pool, double, m *count);
    work->d = ZI_NEW_RAW(pool, double, count);
    return work;
}

static zic_status new_work(const zi_term *term, zi_pool *pool, void **work, zic_error **error)
{
    const kriging *self = term->data;
    *work = new_workspace(pool, self->knot_count, self->other_count);
    return ZI_POOL_STATUS(pool, error);
}

static void pack_lower(int64_t m, const double *square, double *packed)
{
    for (int64_t j = 0; j < m; packed += m - j, j++)
        zi_copy(packed, square + j * m + j, m - j);
}

/* With a prime for the slope, b' = C^-1 (c' - C' b) and d' = b . C' b - 2 b . c'. */
static void differentiate(const kriging *self, workspace *work, double *slope,
                          double *log_det_slope)
{
    int64_t m = self->knot_count, n = self->other_count;
    zi_gemm('N', 'N', m, m, m, 1, work->c_slope, m, work->inverse, m, 0, work->product, m);
    zi_gemm('N', 'N', m, m, m, -1, work->inverse, m, work->product, m, 0, work->block_slope, m);
    *log_det_slope = -zi_dot(m * m, work->inverse, work->c_slope);
    double *residual = work->cross;
    zi_copy(residual, work->cross_slope, m * n);
    zi_gemm('N', 'N', m, n, m, -1, work->c_slope, m, work->b, m, 1, residual, m);
    zi_gemm('N', 'N', m, n, m, 1, work->inverse, m, residual, m, 0, work->b_slope, m);
    for (int64_t s = 0; s < n; s++, slope += m + 1) {
        const double *b = work->b + s * m;
        double *b_slope = work->b_slope + s * m, d = work->d[s];
        double growth =
            -(zi_dot(m, b, residual + s * m) + zi_dot(m, b, work->cross_slope + s * m)) / d;
        *log_det_slope -= growth;
        slope[0] = -growth / d;
        for (int64_t j = 0; j < m; j++) {
            slope[1 + j] = (growth * b[j] - b_slope[j]) / d;
            b_slope[j] = (b_slope[j] - growth * b[j] / 2) / d;
        }
    }
    zi_gemm('N', 'T', m, m, n, 1, work->b_slope, m, work->b, m, 1, work->block_slope, m);
    zi_gemm('N', 'T', m, m, n, 1, work->b, m, work->b_slope, m, 1, work->block_slope, m);
    pack_lower(m, work->block_slope, slope);
}

static zic_status precision(const zi_term *term, const double *hyper, bool slopes, zi_precision *q,
                            zic_error **error)
{
    if (zi_field_rejects(term, hyper, q))
        return ZIC_OK;
    const kriging *self = term->data;
    workspace *work = q->work;
    int64_t m = self->knot_count, n = self->other_count;
    int64_t entries = zi_pattern_entries(&term->pattern);
    q->log_det = -invert_knots(self, kappa_of(self, hyper), work);
    if (isnan(q->log_det))
        return ZIC_OK;
    krige(self, kappa_of(self, hyper), n, self->others, work);
    double *value = q->values, *whitened = work->b_slope;
    for (int64_t s = 0; s < n; s++, value += m + 1) {
        double root = 1 / sqrt(work->d[s]);
        q->log_det -= log(work->d[s]);
        value[0] = root * root;
        for (int64_t j = 0; j < m; j++) {
            whitened[s * m + j] = root * work->b[s * m + j];
            value[1 + j] = -root * whitened[s * m + j];
        }
    }
    zi_copy(work->block, work->inverse, m * m);
    zi_syrk('N', m, n, 1, whitened, m, work->block, m);
    pack_lower(m, work->block, value);
    if (slopes)
        differentiate(self, work, q->slopes + entries, &q->log_det_slopes[1]);
    zi_field_scale(term, hyper, slopes, entries, m + n, q);
    return ZIC_OK;
}

static zic_status build(kriging *self, zi_term *term, zi_pool *pool, zic_error **error)
{
    const zi_places *places = &self->places;
    int64_t m = self->knot_count = zi_points_distinct(self->knot_count, self->knots), n = 0;
    self->others = ZI_NEW(pool, zi_point, places->count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t s = 0; s < places->count; s++)
        if (zi_points_find(m, self->knots, places->at[s]) < 0)
            self->others[n++] = places->at[s];
    self->other_count = n;
    int64_t entries = n * (m + 1) + m * (m + 1) / 2;
    if (m > ZI_MAX_DENSE_PLACES || entries > INT32_MAX / 8)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "%s is too large for a dense covariance, with %lld places; use matern on a "
                       "mesh, or fewer knots than %lld",
                       term->label, (long long)places->count, (long long)m);
    int32_t *start = ZI_NEW(pool, int32_t, n + m + 1), *row = ZI_NEW(pool, int32_t, entries);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int32_t j = 0, k = 0; j < n + m; start[++j] = k) {
        row[k++] = j;
        for (int64_t i = zi_max(j + 1, n); i < n + m; i++)
            row[k++] = (int32_t)i;
    }
    term->pattern = (zi_pattern){(int32_t)(n + m), start, row};
    term->data = self;
    return ZIC_OK;
}

/* Each knot is the place furthest from those before it. The caller checks the pool. */
static zi_point *pick_knots(zi_pool *pool, const zi_places *places, int64_t count)
{
    zi_point *knots = ZI_NEW(pool, zi_point, count);
    double *gap = ZI_NEW(pool, double, places->count);
    if (pool->failed)
        return NULL;
    zi_fill(gap, INFINITY, places->count);
    for (int64_t k = 0, furthest = places->count / 2; k < count; k++) {
        knots[k] = places->at[furthest];
        furthest = 0;
        for (int64_t s = 0; s < places->count; s++) {
            gap[s] = fmin(gap[s], zi_distance(places->at[s], knots[k]));
            furthest = gap[s] > gap[furthest] ? s : furthest;
        }
    }
    return knots;
}

static zic_status create(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                         const zic_design *design, zic_error **error)
{
    const zi_geometry *geometry = zi_geometry_of(design);
    kriging *self = ZI_NEW(pool, kriging, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_places *places = &self->places;
    ZI_CHECK(zi_places_create(places, term, pool, statement, design, error));
    bool exponential = term->kind->field->code == ZIC_FIELD_EXPONENTIAL;
    self->smoothness = exponential ? 0.5 : geometry->smoothness > 0 ? geometry->smoothness : 1;
    if (geometry->representation != ZIC_POINTS_KNOTS) {
        self->knot_count = places->count;
        self->knots = places->at;
    } else if (geometry->knots) {
        self->knot_count = geometry->knot_count;
        self->knots = zi_pool_copy(pool, geometry->knots, self->knot_count, sizeof(zi_point));
        ZI_CHECK(ZI_POOL_STATUS(pool, error));
        ZI_CHECK(zi_places_project(places, self->knot_count, self->knots, "knot", error));
    } else {
        self->knot_count =
            zi_min(geometry->knot_count > 0 ? geometry->knot_count : DEFAULT_KNOTS, places->count);
        self->knots = pick_knots(pool, places, self->knot_count);
        ZI_CHECK(ZI_POOL_STATUS(pool, error));
    }
    return build(self, term, pool, error);
}

static json_t *save(const zi_term *term)
{
    const kriging *self = term->data;
    json_t *saved = zi_places_save(term);
    zi_json_set(&saved, "smoothness", zi_json_number(self->smoothness));
    zi_json_set(&saved, "knots", zi_json_points(self->knots, self->knot_count));
    return saved;
}

static zic_status load(zi_term *term, zi_pool *pool, const json_t *saved, zic_error **error)
{
    kriging *self = ZI_NEW(pool, kriging, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_places_load(&self->places, term, pool, saved, error));
    zi_json_reader reader = {pool, error};
    self->smoothness = zi_json_read_number(&reader, saved, "smoothness");
    self->knots = zi_json_read_points(&reader, saved, "knots", &self->knot_count);
    zi_json_expect(&reader, zi_smoothness_is_known(self->smoothness), "smoothness");
    if (!zi_json_expect(&reader, self->knot_count >= 1, "knots"))
        return reader.status;
    return build(self, term, pool, error);
}

/* The effect at a fitted place or a knot; -1 elsewhere. */
static int32_t effect_at(const kriging *self, zi_point p)
{
    int64_t knot = zi_points_find(self->knot_count, self->knots, p);
    return (int32_t)(knot >= 0 ? self->other_count + knot
                               : zi_points_find(self->other_count, self->others, p));
}

/* Fills sites that are as wide as the knots. */
static zic_status krige_sites(const kriging *self, const double *hyper, const zi_point *at,
                              zi_sites *sites, zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    int64_t m = self->knot_count;
    workspace *work = new_workspace(&scratch, m, sites->count);
    ZI_TRY(ZI_POOL_STATUS(&scratch, error));
    if (isnan(invert_knots(self, kappa_of(self, hyper), work)))
        ZI_TRY(
            ZI_FAIL(error, ZIC_ERROR_NUMERIC, "the knots' covariance is singular at this range"));
    krige(self, kappa_of(self, hyper), sites->count, at, work);
    for (int64_t s = 0; s < sites->count; s++) {
        for (int64_t j = 0; j < m; j++)
            sites->index[s * m + j] = (int32_t)(self->other_count + j);
        int32_t effect = effect_at(self, at[s]);
        if (effect >= 0) {
            sites->index[s * m] = effect;
            sites->weight[s * m] = 1;
        } else {
            zi_copy(sites->weight + s * m, work->b + s * m, m);
            sites->variance[s] = exp(2 * hyper[0]) * work->d[s];
        }
    }
out:
    zi_pool_free(&scratch);
    return status;
}

static zic_status map_rows(const zi_term *term, const zi_latent_statement *statement,
                           const zic_design *design, const double *hyper, bool all_new,
                           zi_pool *pool, zi_map *map, zic_error **error)
{
    const kriging *self = term->data;
    zi_sites sites;
    zi_point *at;
    ZI_CHECK(
        zi_places_of_rows(&self->places.projection, statement, design, pool, &sites, &at, error));
    ZI_CHECK(zi_sites_allocate(&sites, pool, sites.count, all_new ? 0 : 1, error));
    bool all_fitted = true;
    for (int64_t s = 0; s < sites.count; s++) {
        if (all_new) {
            sites.variance[s] = exp(2 * hyper[0]);
            continue;
        }
        sites.index[s] = effect_at(self, at[s]);
        sites.weight[s] = 1;
        all_fitted = all_fitted && sites.index[s] >= 0;
    }
    if (!all_fitted) {
        ZI_CHECK(zi_sites_allocate(&sites, pool, sites.count, self->knot_count, error));
        ZI_CHECK(krige_sites(self, hyper, at, &sites, error));
    }
    return zi_sites_map(&sites, term, design->rows, hyper, all_new, pool, map, error);
}

static void describe(const zi_term *term, int32_t effect, zi_pool *pool, const char **level,
                     const char **name, int32_t *part)
{
    const kriging *self = term->data;
    int64_t knot = effect - self->other_count;
    zi_places_describe(term, knot < 0 ? self->others[effect] : self->knots[knot], pool, level, name,
                       part);
}

#define KRIGING_METHODS                                                                            \
    .create = create, .new_work = new_work, .precision = precision, .map = map_rows,               \
    .describe = describe, .save = save, .load = load

const zi_term_kind zi_exponential_kind = {ZI_POINT_KIND("exponential", ZIC_FIELD_EXPONENTIAL),
                                          KRIGING_METHODS};
const zi_term_kind zi_dense_matern_kind = {ZI_POINT_KIND("matern", ZIC_FIELD_MATERN),
                                           KRIGING_METHODS};
