/* A field over points with a dense covariance on knots.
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

enum {
    DEFAULT_KNOTS = 64
};

typedef struct {
    zi_places places;
    int64_t knot_count, other_count;
    zi_point *knots, *others; /* both sorted */
    zi_position *knot_positions, *other_positions;
} kriging;

/* Knots by knots, then knots by places. `root` is L^-1, where C = L L'. `c_slopes` and
 * `cross_slopes` hold one matrix for each hyperparameter of the correlation. */
typedef struct {
    double *root, *inverse, *block, *c_slopes;
    double *cross, *b, *b_slope, *cross_slopes, *d;
} workspace;

/* Fills `root`, `inverse` and `c_slopes`, and returns log det C, or NaN. */
static double invert_knots(const kriging *self, const zi_correlation *correlation, workspace *work)
{
    int64_t m = self->knot_count;
    const zi_position *at = self->knot_positions;
    double *c = work->root, log_det = 0;
    for (int64_t j = 0; j < m; j++) {
        for (int64_t i = j; i < m; i++)
            c[j * m + i] =
                zi_correlation_at(correlation, &at[i], &at[j], &work->c_slopes[j * m + i], m * m);
        c[j * m + j] += correlation->nugget;
    }
    if (!zi_cholesky(m, c))
        return NAN;
    for (int64_t j = 0; j < m; j++)
        log_det += 2 * log(c[j * m + j]);
    zi_triangular_invert(m, c, m);
    zi_copy(work->inverse, c, m * m);
    zi_triangular_square(m, work->inverse);
    zi_mirror_lower(m, work->inverse);
    return log_det;
}

/* solved = C^-1 x, for `count` columns, by way of work = L^-1 x. Through the root the error is that
 * of a change in x, which the inverse itself would magnify where knots nearly coincide. */
static void solve_knots(int64_t m, const double *root, int64_t count, const double *x, double *work,
                        double *solved)
{
    zi_gemm('N', 'N', m, count, m, 1, root, m, x, m, 0, work, m);
    zi_gemm('T', 'N', m, count, m, 1, root, m, work, m, 0, solved, m);
}

/* Fills `cross`, its slopes, b and d for `count` places. */
static void krige(const kriging *self, const zi_correlation *correlation, int64_t count,
                  const zi_position *at, workspace *work)
{
    int64_t m = self->knot_count;
    for (int64_t s = 0; s < count; s++)
        for (int64_t j = 0; j < m; j++)
            work->cross[s * m + j] =
                zi_correlation_at(correlation, &at[s], &self->knot_positions[j],
                                  &work->cross_slopes[s * m + j], m * count);
    solve_knots(m, work->root, count, work->cross, work->b_slope, work->b);
    for (int64_t s = 0; s < count; s++)
        work->d[s] = correlation->nugget +
                     fmax(1 - zi_dot(m, work->b_slope + s * m, work->b_slope + s * m), 0);
}

static workspace *new_workspace(const zi_term *term, zi_pool *pool, int64_t count)
{
    int64_t m = ((const kriging *)term->data)->knot_count, slopes = term->hyper_count - 1;
    workspace work = {
        ZI_NEW(pool, double, m *m),         ZI_NEW_RAW(pool, double, m *m),
        ZI_NEW_RAW(pool, double, m *m),     ZI_NEW_RAW(pool, double, slopes *m *m),
        ZI_NEW_RAW(pool, double, m *count), ZI_NEW_RAW(pool, double, m *count),
        ZI_NEW_RAW(pool, double, m *count), ZI_NEW_RAW(pool, double, slopes *m *count),
        ZI_NEW_RAW(pool, double, count)};
    return zi_pool_copy(pool, &work, 1, sizeof work);
}

static zic_status new_work(const zi_term *term, zi_pool *pool, void **work, zic_error **error)
{
    *work = new_workspace(term, pool, ((const kriging *)term->data)->other_count);
    return ZI_POOL_STATUS(pool, error);
}

static void pack_lower(int64_t m, const double *square, double *packed)
{
    for (int64_t j = 0; j < m; packed += m - j, j++)
        zi_copy(packed, square + j * m + j, m - j);
}

/* The slope of C^-1 is -L'^-1 M L^-1 with M = L^-1 C' L'^-1, which is of order 1 however near the
 * knots lie. Leaves that in `block`, and returns the slope of -log det C, which is -tr M. */
static double differentiate_knots(int64_t m, const double *c_slope, workspace *work)
{
    double trace = 0;
    for (int64_t e = 0; e < m * m; e++)
        work->block[e] = -c_slope[e];
    zi_triangular_multiply('L', 'N', m, work->root, work->block);
    zi_triangular_multiply('R', 'T', m, work->root, work->block);
    for (int64_t j = 0; j < m; j++)
        trace += work->block[j * m + j];
    zi_triangular_multiply('L', 'T', m, work->root, work->block);
    zi_triangular_multiply('R', 'N', m, work->root, work->block);
    return trace;
}

/* With a prime for the slope, b' = C^-1 (c' - C' b) and d' = b . C' b - 2 b . c'. */
static void differentiate(const kriging *self, int64_t which, workspace *work, double *slope,
                          double *log_det_slope)
{
    int64_t m = self->knot_count, n = self->other_count;
    double *c_slope = work->c_slopes + which * m * m,
           *residual = work->cross_slopes + which * m * n;
    zi_mirror_lower(m, c_slope);
    *log_det_slope = differentiate_knots(m, c_slope, work);
    for (int64_t s = 0; s < n; s++)
        slope[s * (m + 1)] = zi_dot(m, work->b + s * m, residual + s * m);
    zi_gemm('N', 'N', m, n, m, -1, c_slope, m, work->b, m, 1, residual, m);
    solve_knots(m, work->root, n, residual, work->cross, work->b_slope);
    for (int64_t s = 0; s < n; s++, slope += m + 1) {
        const double *b = work->b + s * m;
        double *b_slope = work->b_slope + s * m, d = work->d[s];
        double growth = -(zi_dot(m, b, residual + s * m) + slope[0]) / d;
        *log_det_slope -= growth;
        slope[0] = -growth / d;
        for (int64_t j = 0; j < m; j++) {
            slope[1 + j] = (growth * b[j] - b_slope[j]) / d;
            b_slope[j] = (b_slope[j] - growth * b[j] / 2) / d;
        }
    }
    zi_gemm('N', 'T', m, m, n, 1, work->b_slope, m, work->b, m, 1, work->block, m);
    zi_gemm('N', 'T', m, m, n, 1, work->b, m, work->b_slope, m, 1, work->block, m);
    pack_lower(m, work->block, slope);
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
    zi_correlation correlation = zi_places_correlation(&self->places, hyper);
    q->log_det = -invert_knots(self, &correlation, work);
    if (isnan(q->log_det))
        return ZIC_OK;
    krige(self, &correlation, n, self->other_positions, work);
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
    for (int64_t h = 1; slopes && h < term->hyper_count; h++)
        differentiate(self, h - 1, work, q->slopes + h * entries, &q->log_det_slopes[h]);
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
                       "%s is too large for a dense covariance, with %lld places; leave the "
                       "representation to the library, or take fewer knots than %lld",
                       term->label, (long long)places->count, (long long)m);
    self->places.representation =
        n == 0 && m == places->count ? ZIC_POINTS_EXACT : ZIC_POINTS_KNOTS;
    self->knot_positions = zi_places_positions(places, m, self->knots, pool);
    self->other_positions = zi_places_positions(places, n, self->others, pool);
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
    const zi_position *at = zi_places_positions(places, places->count, places->at, pool);
    if (pool->failed)
        return NULL;
    zi_fill(gap, INFINITY, places->count);
    for (int64_t k = 0, furthest = places->count / 2; k < count; k++) {
        knots[k] = places->at[furthest];
        const zi_position *last = &at[furthest];
        furthest = 0;
        for (int64_t s = 0; s < places->count; s++) {
            gap[s] = fmin(gap[s], sqrt(zi_squared_gap(&at[s], last)));
            furthest = gap[s] > gap[furthest] ? s : furthest;
        }
    }
    return knots;
}

static zic_status create(zi_term *term, zi_pool *pool, const zi_places *places,
                         const zi_point_options *options, const zi_latent_statement *statement,
                         const zic_design *design, zic_error **error)
{
    const zi_geometry *geometry = &options->geometry;
    kriging *self = ZI_NEW(pool, kriging, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    self->places = *places;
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
    zi_json_set(&saved, "knots", zi_json_points(self->knots, self->knot_count));
    return saved;
}

static zic_status load(zi_term *term, zi_pool *pool, const zi_places *places, const json_t *saved,
                       zic_error **error)
{
    kriging *self = ZI_NEW(pool, kriging, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    self->places = *places;
    zi_json_reader reader = {pool, error};
    self->knots = zi_json_read_points(&reader, saved, "knots", &self->knot_count);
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

/* The reach of the kriging error at each position; NULL if the pool fails. */
static double *find_reaches(const kriging *self, int64_t count, const zi_position *at,
                            zi_pool *pool)
{
    zi_tree knots = zi_tree_new(pool, (int32_t)self->knot_count, self->knot_positions, NULL);
    double *reach = ZI_NEW(pool, double, count), squares[ZI_RANK_OF_REACH];
    int32_t nearest[ZI_RANK_OF_REACH];
    for (int64_t s = 0; s < count && !pool->failed; s++)
        reach[s] = sqrt(
            squares[zi_tree_nearest(&knots, &at[s], INT32_MAX, ZI_RANK_OF_REACH, nearest, squares) -
                    1]);
    return reach;
}

/* Fills sites that are as wide as the knots. */
static zic_status krige_sites(const zi_term *term, const double *hyper, const zi_point *at,
                              const zi_position *positions, zi_sites *sites, zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    const kriging *self = term->data;
    int64_t m = self->knot_count;
    zi_correlation correlation = zi_places_correlation(&self->places, hyper);
    workspace *work = new_workspace(term, &scratch, sites->count);
    ZI_TRY(ZI_POOL_STATUS(&scratch, error));
    if (isnan(invert_knots(self, &correlation, work)))
        ZI_TRY(
            ZI_FAIL(error, ZIC_ERROR_NUMERIC, "the knots' covariance is singular at this range"));
    krige(self, &correlation, sites->count, positions, work);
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

static zic_status map_unfitted(const zi_term *term, const double *hyper, bool all_new,
                               const zi_point *at, zi_sites *sites, zi_pool *pool,
                               zic_error **error)
{
    const kriging *self = term->data;
    const zi_position *positions = zi_places_positions(&self->places, sites->count, at, pool);
    ZI_CHECK(zi_sites_allocate(sites, pool, sites->count, all_new ? 0 : self->knot_count, error));
    if (all_new)
        zi_fill(sites->variance, exp(2 * hyper[0]), sites->count);
    else
        ZI_CHECK(krige_sites(term, hyper, at, positions, sites, error));
    const double *reach = all_new ? NULL : find_reaches(self, sites->count, positions, pool);
    return zi_places_share_unseen(&self->places, hyper, positions, reach, NULL, sites, pool, error);
}

static zic_status map_rows(const zi_term *term, const zi_latent_statement *statement,
                           const zic_design *design, const double *hyper, bool all_new,
                           zi_pool *pool, zi_map *map, zic_error **error)
{
    zi_sites sites;
    zi_point *at;
    ZI_CHECK(zi_places_of_rows(term, statement, design, hyper, pool, &sites, &at, error));
    ZI_CHECK(zi_sites_allocate(&sites, pool, sites.count, 1, error));
    bool all_fitted = !all_new;
    for (int64_t s = 0; all_fitted && s < sites.count; s++) {
        sites.index[s] = effect_at(term->data, at[s]);
        sites.weight[s] = 1;
        all_fitted = sites.index[s] >= 0;
    }
    if (!all_fitted)
        ZI_CHECK(map_unfitted(term, hyper, all_new, at, &sites, pool, error));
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

static void summarise(const zi_term *term, const double *natural, zi_text *text)
{
    const kriging *self = term->data;
    if (self->places.representation == ZIC_POINTS_EXACT)
        zi_text_add(text, "the exact covariance of %lld places", (long long)self->places.count);
    else
        zi_text_add(text, "a predictive process on %lld knots, for %lld places",
                    (long long)self->knot_count, (long long)self->places.count);
    zi_places_summarise(&self->places, natural, text);
}

const zi_representation zi_dense_points = {
    {ZI_POINT_METHODS, .new_work = new_work, .precision = precision, .map = map_rows,
     .describe = describe, .summarise = summarise, .save = save},
    create,
    load,
};
