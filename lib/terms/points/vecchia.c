/* A field over many places, by Vecchia's (1988) approximation: in an order from coarse to fine,
 * each place depends on those before it through its nearest few alone (Guinness 2018). With their
 * correlations C, its own c with them, b = C^-1 c and d = 1 - c' b, at a standard deviation of 1,
 *
 *     u' Q u = sum (u_s - b_s' u_near)^2 / d_s.
 *
 * Where places are far denser than the rows can resolve, only the first of them, the knots, serve
 * as neighbours. The others then cost H's factor nothing. A new place is kriged in the same way.
 *
 * In a product with iid() whose groups have their own places, each group is such a field. */
#include "data/levels.h"
#include "geometry/saved.h"
#include "terms/points/places.h"

enum {
    DEFAULT_NEIGHBOURS = 12,
    MOST_LOCAL = ZI_MAX_NEIGHBOURS + 1,
    /* Up to the first, every place is a knot. More start with the second, and are refined. */
    MOST_UNTHINNED = 3000,
    FIRST_KNOTS = 1000,
    /* The places from which the variance that the knots lose is estimated. */
    SAMPLED_PLACES = 200
};

/* Knots are enough once the variance that they lose, summed over the places near one knot, is below
 * this. Counts of ordinary size then cannot see that those places are not independent. */
static const double most_lost_variance = 0.1;

/* Neighbours are found on a grid of this share of the diameter, so that the ties of a regular
 * design fall the same way in any units. */
static const double tie_grid = 0x1p-26;

typedef struct {
    zi_places places;
    int32_t size, neighbours;
    double knot_share;
    /* The effects are the places of each group in turn. Without groups there is one, unlabelled. */
    zi_levels groups;
    const int32_t *first, *place;
    zi_position *positions;
    /* By group, its effects from coarse to fine, and the tree of the knots among them. */
    int32_t *order;
    zi_tree *trees;
    /* For the effect order[k]: its neighbours, then -1 if it has too few; and Q's entries for the
     * lower triangle, by rows, of those and itself. */
    int32_t *near, *entries;
} vecchia;

typedef struct {
    double *correlations; /* by Q's pattern, and then their slopes */
    double *b, *d, variance;
} workspace;

static int64_t local_entries(const vecchia *self)
{
    return (int64_t)(self->neighbours + 1) * (self->neighbours + 2) / 2;
}

static int count_near(const vecchia *self, int64_t k)
{
    int count = self->neighbours;
    while (count > 0 && self->near[k * self->neighbours + count - 1] < 0)
        count--;
    return count;
}

/* The correlations of `count` neighbours and then of a place, as a lower triangle by rows. */
typedef struct {
    int count;
    double l[MOST_LOCAL * (MOST_LOCAL + 1) / 2], inverse[MOST_LOCAL];
} local_system;

/* x becomes L'^-1 x, among the neighbours. */
static void solve_backward(const local_system *self, double *x)
{
    for (int i = self->count - 1; i >= 0; i--) {
        const double *row = self->l + i * (i + 1) / 2;
        double solved = x[i] *= self->inverse[i];
        for (int j = 0; j < i; j++)
            x[j] -= row[j] * solved;
    }
}

/* The first `count` of x become L^-1 x. */
static void solve_forward(const local_system *self, int count, double *x)
{
    const double *row = self->l;
    for (int i = 0; i < count; row += ++i) {
        double sum = x[i];
        for (int j = 0; j < i; j++)
            sum -= row[j] * x[j];
        x[i] = sum * self->inverse[i];
    }
}

/* Factorises the system, fills b and returns d, which is NaN if rounding has won. These loops beat
 * LAPACK's calls at so small a size, and take no lock. */
static double krige(local_system *self, double nugget, double *b)
{
    double *row = self->l, d = NAN;
    for (int i = 0; i <= self->count; row += ++i) {
        solve_forward(self, i, row);
        d = 1 + nugget;
        for (int j = 0; j < i; j++)
            d -= row[j] * row[j];
        self->inverse[i] = 1 / sqrt(d);
        if (i == self->count)
            zi_copy(b, row, i);
    }
    solve_backward(self, b);
    return d > 0 ? d : NAN;
}

/* With v = (-b, 1) and t = C' v over the neighbours and the place, the slope of d is v' t and that
 * of b is C^-1 t. The slope of v v' / d is then g v' + v g', for g = (v' - v d' / (2 d)) / d.
 * Returns the slope of log d. */
static double add_slope(const local_system *system, const int32_t *entries, const double *c_slope,
                        const double *v, double d, double *q_slope)
{
    int count = system->count;
    double t[MOST_LOCAL], growth = 0;
    for (int i = 0, e = 0; i <= count; i++, e++) {
        double sum = 0;
        for (int j = 0; j < i; j++, e++) {
            sum += c_slope[entries[e]] * v[j];
            t[j] += c_slope[entries[e]] * v[i];
        }
        t[i] = sum;
        growth += 2 * sum * v[i] / d;
    }
    solve_forward(system, count, t);
    solve_backward(system, t);
    t[count] = 0;
    for (int i = 0, e = 0; i <= count; i++) {
        t[i] = -(t[i] + v[i] * growth / 2) / d;
        for (int j = 0; j <= i; j++)
            q_slope[entries[e++]] += t[i] * v[j] + v[i] * t[j];
    }
    return growth;
}

static void add_place(const zi_term *term, int64_t k, int slope_count, zi_precision *q)
{
    const vecchia *self = term->data;
    workspace *work = q->work;
    const int32_t *entries = self->entries + k * local_entries(self);
    int64_t stride = zi_pattern_entries(&term->pattern);
    local_system system;
    int count = system.count = count_near(self, k);
    for (int e = 0; e < (count + 1) * (count + 2) / 2; e++)
        system.l[e] = work->correlations[entries[e]];
    double v[MOST_LOCAL], *b = work->b + k * self->neighbours,
                          d = work->d[k] = krige(&system, self->places.nugget, b);
    q->log_det -= log(d);
    for (int i = 0, e = 0; i <= count; i++) {
        v[i] = i < count ? -b[i] : 1;
        double scaled = v[i] / d;
        for (int j = 0; j <= i; j++)
            q->values[entries[e++]] += scaled * v[j];
    }
    for (int h = 1; h <= slope_count; h++)
        q->log_det_slopes[h] -= add_slope(&system, entries, work->correlations + h * stride, v, d,
                                          q->slopes + h * stride);
}

static zic_status precision(const zi_term *term, const double *hyper, bool slopes, zi_precision *q,
                            zic_error **error)
{
    if (zi_field_rejects(term, hyper, q))
        return ZIC_OK;
    const vecchia *self = term->data;
    const zi_pattern *pattern = &term->pattern;
    workspace *work = q->work;
    int64_t entries = zi_pattern_entries(pattern);
    zi_correlation correlation = zi_places_correlation(&self->places, hyper);
    for (int32_t j = 0; j < pattern->size; j++)
        for (int32_t e = pattern->start[j] + 1; e < pattern->start[j + 1]; e++)
            work->correlations[e] = zi_correlation_at(&correlation, &self->positions[j],
                                                      &self->positions[pattern->row[e]],
                                                      work->correlations + entries + e, entries);
    zi_fill(q->values, 0, entries);
    zi_fill(q->slopes + entries, 0, entries * correlation.slope_count);
    zi_fill(q->log_det_slopes, 0, term->hyper_count);
    q->log_det = 0;
    for (int64_t k = 0; k < self->size; k++)
        add_place(term, k, slopes ? correlation.slope_count : 0, q);
    work->variance = exp(2 * hyper[0]);
    zi_field_scale(term, hyper, slopes, entries, self->size, q);
    return ZIC_OK;
}

/* Q = (I - B)' D^-1 (I - B), where B is triangular in the order. */
static void solve(const zi_term *term, const zi_precision *q, double *x)
{
    const vecchia *self = term->data;
    const workspace *work = q->work;
    int64_t m = self->neighbours;
    for (int64_t k = self->size - 1; k >= 0; k--)
        for (int64_t j = k * m; j < (k + 1) * m && self->near[j] >= 0; j++)
            x[self->near[j]] += work->b[j] * x[self->order[k]];
    for (int64_t k = 0; k < self->size; k++) {
        double sum = work->variance * work->d[k] * x[self->order[k]];
        for (int64_t j = k * m; j < (k + 1) * m && self->near[j] >= 0; j++)
            sum += work->b[j] * x[self->near[j]];
        x[self->order[k]] = sum;
    }
}

static zic_status new_work(const zi_term *term, zi_pool *pool, void **work, zic_error **error)
{
    const vecchia *self = term->data;
    workspace own = {ZI_NEW(pool, double, term->hyper_count *zi_pattern_entries(&term->pattern)),
                     ZI_NEW(pool, double, (int64_t)self->size * self->neighbours),
                     ZI_NEW(pool, double, self->size)};
    *work = zi_pool_copy(pool, &own, 1, sizeof own);
    return ZI_POOL_STATUS(pool, error);
}

static zi_position on_tie_grid(const vecchia *self, zi_position p)
{
    zi_position origin = self->positions[0];
    for (int axis = 0; axis < 3; axis++)
        p.at[axis] = rint((p.at[axis] - origin.at[axis]) / (tie_grid * self->places.diameter));
    return p;
}

/* Lists a position's neighbours among the first `limit` of a group's knots. `reach` may be NULL. */
static int find_near(const vecchia *self, int64_t group, const zi_position *p, int32_t limit,
                     int32_t *near, double *reach)
{
    double squares[MOST_LOCAL];
    zi_position rounded = on_tie_grid(self, *p);
    int count =
        zi_tree_nearest(&self->trees[group], &rounded, limit, self->neighbours, near, squares);
    for (int j = 0; j < count; j++)
        near[j] = self->order[self->first[group] + near[j]];
    if (reach)
        *reach = count < ZI_RANK_OF_REACH
                     ? INFINITY
                     : sqrt(squares[ZI_RANK_OF_REACH - 1]) * tie_grid * self->places.diameter;
    return count;
}

static void order_group(vecchia *self, int64_t group, const zi_position *rounded, zi_pool *pool,
                        zi_pool *scratch)
{
    int32_t first = self->first[group], count = self->first[group + 1] - first;
    int32_t *order = self->order + first;
    zi_order_coarse_to_fine(scratch, count, rounded + first, order);
    for (int32_t k = 0; k < count; k++)
        order[k] += first;
    self->trees[group] = zi_tree_new(pool, (int32_t)ceil(self->knot_share * count), rounded, order);
    for (int32_t k = 0; k < count && !pool->failed; k++)
        find_near(self, group, &self->positions[order[k]], k,
                  self->near + (int64_t)(first + k) * self->neighbours, NULL);
}

static zic_status find_pattern(vecchia *self, zi_term *term, zi_pool *pool, zi_pool *scratch,
                               zic_error **error)
{
    int64_t m = self->neighbours, pairs = self->size * local_entries(self);
    if (pairs > INT32_MAX / 2)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "%s has too many places, %d, for %d neighbours", term->label, self->size,
                       self->neighbours);
    int32_t *left = ZI_NEW_RAW(scratch, int32_t, pairs), *right = ZI_NEW(scratch, int32_t, pairs);
    self->entries = ZI_NEW_RAW(pool, int32_t, pairs);
    ZI_CHECK(ZI_POOL_STATUS(scratch, error));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    memset(left, -1, (size_t)pairs * sizeof *left);
    for (int64_t k = 0; k < self->size; k++) {
        int32_t local[MOST_LOCAL], count = count_near(self, k);
        memcpy(local, self->near + k * m, (size_t)count * sizeof *local);
        local[count] = self->order[k];
        for (int64_t i = 0, e = k * local_entries(self); i <= count; i++)
            for (int64_t j = 0; j <= i; j++, e++) {
                left[e] = local[i];
                right[e] = local[j];
            }
    }
    return zi_pattern_from_pairs(&term->pattern, pool, self->size, pairs, left, right,
                                 self->entries, error);
}

static zic_status build(vecchia *self, zi_term *term, zi_pool *pool, zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    int64_t n = self->size;
    zi_position *rounded = ZI_NEW(&scratch, zi_position, n);
    self->positions = ZI_NEW(pool, zi_position, n);
    self->order = ZI_NEW(pool, int32_t, n);
    self->trees = ZI_NEW(pool, zi_tree, self->groups.count);
    self->near = ZI_NEW_RAW(pool, int32_t, n * self->neighbours);
    pool->failed |= scratch.failed;
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    memset(self->near, -1, (size_t)(n * self->neighbours) * sizeof *self->near);
    for (int64_t e = 0; e < n; e++) {
        self->positions[e] =
            zi_position_of(&self->places.projection, self->places.at[self->place[e]]);
        rounded[e] = on_tie_grid(self, self->positions[e]);
    }
    for (int64_t g = 0; g < self->groups.count; g++)
        order_group(self, g, rounded, pool, &scratch);
    term->data = self;
    term->refinable = self->knot_share < 1;
    ZI_TRY(find_pattern(self, term, pool, &scratch, error));
out:
    zi_pool_free(&scratch);
    return status;
}

/* One group with every place. The caller checks the pool. */
static void list_places(vecchia *self, zi_pool *pool)
{
    int32_t n = self->size = (int32_t)self->places.count, *place = ZI_NEW(pool, int32_t, n);
    for (int32_t e = 0; place && e < n; e++)
        place[e] = e;
    self->place = place;
    self->groups.count = 1;
    self->first = zi_pool_copy(pool, (int32_t[]){0, n}, 2, sizeof n);
}

/* The distinct places of a design's rows or, with groups, its pairs of a group and a place. Each
 * has a point in `at`, and its group's code in `group`. */
static zic_status find_sites(const zi_term *term, const zi_latent_statement *statement,
                             const zic_design *design, const double *hyper, zi_pool *pool,
                             zi_sites *sites, zi_point **at, int32_t **group, zic_error **error)
{
    ZI_CHECK(zi_places_of_rows(term, statement, design, hyper, pool, sites, at, error));
    int64_t *example = NULL;
    const int32_t *codes = statement->factors[1].levels.codes, *place_of_row = sites->of_row;
    const zi_point *places = *at;
    if (statement->factor_count > 1) {
        ZI_CHECK(
            zi_sites_of_pairs(sites, pool, design->rows, codes, place_of_row, &example, error));
        *at = ZI_NEW(pool, zi_point, sites->count);
    }
    *group = ZI_NEW(pool, int32_t, sites->count);
    for (int64_t s = 0; example && s < sites->count && !pool->failed; s++) {
        (*at)[s] = places[place_of_row[example[s]]];
        (*group)[s] = codes[example[s]];
    }
    return ZI_POOL_STATUS(pool, error);
}

static zic_status list_groups(vecchia *self, const zi_term *term, zi_pool *pool,
                              const zi_latent_statement *statement, const zic_design *design,
                              zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    zi_sites sites;
    zi_point *at;
    int32_t *group;
    ZI_TRY(find_sites(term, statement, design, NULL, &scratch, &sites, &at, &group, error));
    self->groups = zi_levels_labels(pool, &statement->factors[1].levels);
    int32_t *first = ZI_NEW(pool, int32_t, self->groups.count + 1);
    int32_t *place = ZI_NEW(pool, int32_t, sites.count);
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    for (int64_t s = 0; s < sites.count; s++) {
        first[group[s] + 1]++;
        place[s] = (int32_t)zi_points_find(self->places.count, self->places.at, at[s]);
    }
    for (int64_t g = 0; g < self->groups.count; g++)
        first[g + 1] += first[g];
    self->size = (int32_t)sites.count;
    self->first = first;
    self->place = place;
out:
    zi_pool_free(&scratch);
    return status;
}

/* A statement's resolution is minus the share of the places that are knots. */
static zic_status create(zi_term *term, zi_pool *pool, const zi_places *places,
                         const zi_point_options *options, const zi_latent_statement *statement,
                         const zic_design *design, zic_error **error)
{
    vecchia *self = ZI_NEW(pool, vecchia, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *self = (vecchia){*places,
                      .neighbours = options->neighbours ? options->neighbours : DEFAULT_NEIGHBOURS};
    term->data = self;
    if (statement->factor_count > 1)
        ZI_CHECK(list_groups(self, term, pool, statement, design, error));
    else
        list_places(self, pool);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    double typical = (double)self->size / (double)self->groups.count;
    self->knot_share = statement->resolution < 0                          ? -statement->resolution
                       : typical <= MOST_UNTHINNED || options->neighbours ? 1
                                                                          : FIRST_KNOTS / typical;
    return build(self, term, pool, error);
}

static json_t *save(const zi_term *term)
{
    const vecchia *self = term->data;
    json_t *saved = zi_places_save(term);
    zi_json_set(&saved, "neighbours", json_integer(self->neighbours));
    zi_json_set(&saved, "knot_share", zi_json_number(self->knot_share));
    if (self->groups.labels) {
        zi_json_set(&saved, "groups", zi_json_strings(self->groups.labels, self->groups.count));
        zi_json_set(&saved, "first", zi_json_indices(self->first, self->groups.count + 1));
        zi_json_set(&saved, "place", zi_json_indices(self->place, self->size));
    }
    return saved;
}

static void load_groups(vecchia *self, zi_json_reader *reader, const json_t *saved)
{
    int64_t size = 0, count = 0;
    self->place = zi_json_read_indices(reader, saved, "place", self->places.count, &size);
    const int32_t *first = self->first =
        zi_json_read_indices(reader, saved, "first", size + 1, &count);
    bool sound = first && size > 0 && count > 1 && first[0] == 0 && first[count - 1] == size;
    for (int64_t g = 1; sound && g < count; g++)
        sound = first[g - 1] <= first[g];
    if (zi_json_expect(reader, sound, "first"))
        self->groups = (zi_levels){"groups", count - 1,
                                   zi_json_read_strings(reader, saved, "groups", count - 1)};
    self->size = (int32_t)size;
}

static zic_status load(zi_term *term, zi_pool *pool, const zi_places *places, const json_t *saved,
                       zic_error **error)
{
    vecchia *self = ZI_NEW(pool, vecchia, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_json_reader reader = {pool, error};
    self->places = *places;
    self->neighbours =
        (int32_t)zi_json_read_integer(&reader, saved, "neighbours", 1, ZI_MAX_NEIGHBOURS);
    self->knot_share = zi_json_read_number(&reader, saved, "knot_share");
    zi_json_expect(&reader, self->knot_share > 0 && self->knot_share <= 1, "knot_share");
    if (zi_term_is_product(term))
        load_groups(self, &reader, saved);
    else
        list_places(self, pool);
    ZI_CHECK(reader.status);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    return build(self, term, pool, error);
}

/* Fills the neighbours and weights of a position that is no knot, and returns its variance. */
static double krige_position(const vecchia *self, const zi_correlation *correlation, int64_t group,
                             const zi_position *p, int32_t *near, double *weight, double *reach)
{
    local_system system;
    int count = system.count = find_near(self, group, p, INT32_MAX, near, reach);
    for (int i = 0, e = 0; i <= count; i++, e++)
        for (int j = 0; j < i; j++)
            system.l[e++] = zi_correlation_value(
                correlation, i < count ? &self->positions[near[i]] : p, &self->positions[near[j]]);
    return krige(&system, self->places.nugget, weight);
}

/* The variance that knots lose falls about as their number rises, and so do the places near each.
 */
static double refine(const zi_term *term, const double *hyper, double size)
{
    const vecchia *self = term->data;
    zi_correlation correlation = zi_places_correlation(&self->places, hyper);
    double sum = 0, sampled = 0, share = self->knot_share, weight[MOST_LOCAL];
    int32_t near[MOST_LOCAL], stride = (int32_t)((1 - share) * self->size / SAMPLED_PLACES) + 1;
    for (int64_t g = 0; g < self->groups.count; g++)
        for (int32_t k = self->first[g] + self->trees[g].count; k < self->first[g + 1];
             k += stride) {
            sum += krige_position(self, &correlation, g, &self->positions[self->order[k]], near,
                                  weight, NULL);
            sampled++;
        }
    double lost = size * size * exp(2 * hyper[0]) * sum / sampled * (1 - share) / share;
    if (!(lost > most_lost_variance))
        return 0;
    /* Aim at half the limit, so that one refinement is enough. */
    double ratio = 2 * lost / most_lost_variance * share * share / (1 - share);
    return -(sqrt(ratio * ratio + 4 * ratio) - ratio) / 2;
}

/* The effect at a fitted place of a group; -1 elsewhere. */
static int32_t effect_at(const vecchia *self, int32_t group, zi_point p)
{
    int32_t place = (int32_t)zi_points_find(self->places.count, self->places.at, p);
    if (group < 0 || place < 0)
        return -1;
    int32_t end = self->first[group + 1];
    int32_t effect = zi_first_at_least(self->place, self->first[group], end, place);
    return effect < end && self->place[effect] == place ? effect : -1;
}

/* Fills sites that are as wide as the neighbours, or with `all_new` have no width. */
static zic_status krige_sites(const vecchia *self, const double *hyper, bool all_new,
                              const zi_point *at, const int32_t *group, const int32_t *fitted_group,
                              zi_sites *sites, zi_pool *pool, zic_error **error)
{
    int64_t m = all_new ? 0 : self->neighbours;
    zi_correlation correlation = zi_places_correlation(&self->places, hyper);
    zi_position *positions = zi_places_positions(&self->places, sites->count, at, pool);
    double *reach = ZI_NEW(pool, double, sites->count);
    ZI_CHECK(zi_sites_allocate(sites, pool, sites->count, m, error));
    for (int64_t s = 0; s < sites->count; s++) {
        int32_t own = all_new ? -1 : fitted_group[group[s]], effect = effect_at(self, own, at[s]);
        int32_t *index = sites->index + s * m;
        double variance = effect < 0;
        reach[s] = INFINITY;
        if (effect >= 0) {
            for (int64_t j = 0; j < m; j++)
                index[j] = effect;
            sites->weight[s * m] = 1;
        } else if (own >= 0) {
            variance = krige_position(self, &correlation, own, &positions[s], index,
                                      sites->weight + s * m, &reach[s]);
        }
        sites->variance[s] = exp(2 * hyper[0]) * variance;
    }
    return zi_places_share_unseen(&self->places, hyper, positions, reach, group, sites, pool,
                                  error);
}

static zic_status map_rows(const zi_term *term, const zi_latent_statement *statement,
                           const zic_design *design, const double *hyper, bool all_new,
                           zi_pool *pool, zi_map *map, zic_error **error)
{
    const vecchia *self = term->data;
    const zi_levels *groups = &statement->factors[1].levels;
    zi_sites sites;
    zi_point *at;
    int32_t *group, *fitted_group = ZI_NEW(pool, int32_t, self->groups.labels ? groups->count : 1);
    ZI_REQUIRE(!self->groups.labels || (statement->factor_count > 1 && groups->labels),
               "the design lacks the fit's latent term `%s`", term->label);
    ZI_CHECK(find_sites(term, statement, design, hyper, pool, &sites, &at, &group, error));
    if (self->groups.labels)
        ZI_CHECK(zi_levels_match(&self->groups, groups, fitted_group, error));
    ZI_CHECK(zi_sites_allocate(&sites, pool, sites.count, 1, error));
    bool all_fitted = !all_new;
    for (int64_t s = 0; all_fitted && s < sites.count; s++) {
        sites.index[s] = effect_at(self, fitted_group[group[s]], at[s]);
        sites.weight[s] = 1;
        all_fitted = sites.index[s] >= 0;
    }
    if (!all_fitted)
        ZI_CHECK(krige_sites(self, hyper, all_new, at, group, fitted_group, &sites, pool, error));
    return zi_sites_map(&sites, term, design->rows, hyper, all_new, pool, map, error);
}

static void describe(const zi_term *term, int32_t effect, zi_pool *pool, const char **level,
                     const char **name, int32_t *part)
{
    const vecchia *self = term->data;
    zi_places_describe(term, self->places.at[self->place[effect]], pool, level, name, part);
    if (self->groups.labels && !pool->failed) {
        int32_t next = zi_first_at_least(self->first, 0, (int32_t)self->groups.count, effect + 1);
        *level = zi_pool_format(pool, "%s:%s", *level, self->groups.labels[next - 1]);
    }
}

static void summarise(const zi_term *term, const double *natural, zi_text *text)
{
    const vecchia *self = term->data;
    zi_text_add(text, "Vecchia's approximation on %d places", self->size);
    if (self->groups.labels)
        zi_text_add(text, " in %lld groups", (long long)self->groups.count);
    zi_text_add(text, ", each with %d neighbours", self->neighbours);
    if (self->knot_share < 1)
        zi_text_add(text, " among %.0f knots", self->knot_share * self->size);
    zi_places_summarise(&self->places, natural, text);
}

static zi_levels levels_at(const zi_term *term, double time, int64_t rows, zi_pool *pool)
{
    return zi_iid_levels_at(&((const vecchia *)term->data)->groups, time, rows, pool);
}

const zi_field_kind zi_point_field = {-1, .over_points = true, .levels_at = levels_at};

const zi_representation zi_neighbour_points = {
    {ZI_POINT_METHODS, .new_work = new_work, .precision = precision, .solve = solve,
     .refine = refine, .map = map_rows, .describe = describe, .summarise = summarise, .save = save},
    create,
    load,
};
