/* The order, the neighbours and the knots of Vecchia's approximation. */
#include "terms/points/vecchia.h"

#include "geometry/saved.h"

enum {
    /* The first leave estimates up to 0.3 standard errors from the exact ones. The second leave a
     * third of that at twice the cost, and serve a lone field of up to the third many places. */
    FEWER_NEIGHBOURS = 12,
    MORE_NEIGHBOURS = 20,
    MOST_WITH_MORE = 5000,
    /* Up to the first, thinning saves little and every place is a knot. More start with the second,
     * and are refined. A product with time costs far more for each knot. */
    MOST_UNTHINNED = 15000,
    FIRST_KNOTS = 1000,
    MOST_UNTHINNED_OVER_TIME = 1000,
    FIRST_KNOTS_OVER_TIME = 300
};

/* Knots are enough once the variance that they lose, times the rows' information near one knot, is
 * below this. The rows then cannot see that the places there are not independent. */
static const double most_lost_share = 0.2;

/* Neighbours are found on a grid of this share of the diameter, so that the ties of a regular
 * design fall the same way in any units. */
static const double tie_grid = 0x1p-26;

static zi_position on_tie_grid(const zi_vecchia *self, zi_position p)
{
    zi_position origin = self->positions[0];
    for (int axis = 0; axis < 3; axis++)
        p.at[axis] = rint((p.at[axis] - origin.at[axis]) / (tie_grid * self->places.diameter));
    return p;
}

int zi_vecchia_find_near(const zi_vecchia *self, int64_t group, const zi_position *p, int32_t limit,
                         int32_t *near, double *reach)
{
    double squares[ZI_MOST_LOCAL];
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

static void order_group(zi_vecchia *self, int64_t group, const zi_position *rounded, zi_pool *pool,
                        zi_pool *scratch)
{
    int32_t first = self->first[group], count = self->first[group + 1] - first;
    int32_t *order = self->order + first;
    zi_order_coarse_to_fine(scratch, count, rounded + first, order);
    for (int32_t k = 0; k < count; k++)
        order[k] += first;
    self->trees[group] = zi_tree_new(pool, (int32_t)ceil(self->knot_share * count), rounded, order);
    for (int32_t k = 0; k < count && !pool->failed; k++)
        zi_vecchia_find_near(self, group, &self->positions[order[k]], k,
                             self->near + (int64_t)(first + k) * self->neighbours, NULL);
}

static zic_status find_pattern(zi_vecchia *self, zi_term *term, zi_pool *pool, zi_pool *scratch,
                               zic_error **error)
{
    int64_t m = self->neighbours, pairs = self->size * zi_vecchia_local_entries(self);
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
        int32_t local[ZI_MOST_LOCAL], count = zi_vecchia_count_near(self, k);
        memcpy(local, self->near + k * m, (size_t)count * sizeof *local);
        local[count] = self->order[k];
        for (int64_t i = 0, e = k * zi_vecchia_local_entries(self); i <= count; i++)
            for (int64_t j = 0; j <= i; j++, e++) {
                left[e] = local[i];
                right[e] = local[j];
            }
    }
    return zi_pattern_from_pairs(&term->pattern, pool, self->size, pairs, left, right,
                                 self->entries, error);
}

static zic_status build(zi_vecchia *self, zi_term *term, zi_pool *pool, zic_error **error)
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
static void list_places(zi_vecchia *self, zi_pool *pool)
{
    int32_t n = self->size = (int32_t)self->places.count, *place = ZI_NEW(pool, int32_t, n);
    for (int32_t e = 0; place && e < n; e++)
        place[e] = e;
    self->place = place;
    self->groups.count = 1;
    self->first = zi_pool_copy(pool, (int32_t[]){0, n}, 2, sizeof n);
}

static zic_status list_groups(zi_vecchia *self, const zi_term *term, zi_pool *pool,
                              const zi_latent_statement *statement, const zic_design *design,
                              zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    zi_sites sites;
    zi_point *at;
    int32_t *group;
    ZI_TRY(
        zi_vecchia_find_sites(term, statement, design, NULL, &scratch, &sites, &at, &group, error));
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
    zi_vecchia *self = ZI_NEW(pool, zi_vecchia, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    bool over_time = statement->factors[0].groups.count > 0;
    bool cheap = !over_time && statement->factor_count == 1 && places->count <= MOST_WITH_MORE;
    *self = (zi_vecchia){*places, .neighbours = options->neighbours ? options->neighbours
                                                : cheap             ? MORE_NEIGHBOURS
                                                                    : FEWER_NEIGHBOURS};
    term->data = self;
    if (statement->factor_count > 1)
        ZI_CHECK(list_groups(self, term, pool, statement, design, error));
    else
        list_places(self, pool);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    double typical = (double)self->size / (double)self->groups.count;
    self->knot_share = 1;
    if (statement->resolution < 0)
        self->knot_share = -statement->resolution;
    else if (!options->neighbours &&
             typical > (over_time ? MOST_UNTHINNED_OVER_TIME : MOST_UNTHINNED))
        self->knot_share = (over_time ? FIRST_KNOTS_OVER_TIME : FIRST_KNOTS) / typical;
    return build(self, term, pool, error);
}

static json_t *save(const zi_term *term)
{
    const zi_vecchia *self = term->data;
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

static void load_groups(zi_vecchia *self, zi_json_reader *reader, const json_t *saved)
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
    zi_vecchia *self = ZI_NEW(pool, zi_vecchia, 1);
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

/* Each other place has a load: the variance that the knots lose there, times its information. This
 * is the load of the rest near the same knot, averaged over places by their own, so that it heeds a
 * small region of close places or large counts. `information` gathers the loads at the knots. */
static double find_lost_share(const zi_vecchia *self, const double *hyper, double *information)
{
    zi_correlation correlation = zi_places_correlation(&self->places, hyper);
    double sum = 0, products = 0, variance = exp(2 * hyper[0]), weight[ZI_MOST_LOCAL];
    int32_t near[ZI_MOST_LOCAL];
    for (int64_t g = 0; g < self->groups.count; g++)
        for (int32_t k = self->first[g]; k < self->first[g + 1]; k++) {
            int32_t own = self->order[k];
            if (k < self->first[g] + self->trees[g].count) {
                information[own] = 0;
                continue;
            }
            double load = fmax(information[own], 0) * variance *
                          zi_vecchia_krige_position(self, &correlation, g, &self->positions[own],
                                                    near, weight, NULL);
            sum += load;
            products += 2 * load * information[near[0]];
            information[near[0]] += load;
        }
    return products / sum;
}

/* The variance that knots lose falls about as their number rises, and so do the places near each.
 */
static double refine(const zi_term *term, const double *hyper, double size, double *information)
{
    const zi_vecchia *self = term->data;
    double share = self->knot_share, lost = find_lost_share(self, hyper, information);
    if (!(lost > most_lost_share))
        return 0;
    /* Aim at half the limit, so that one refinement is enough. */
    double ratio = 2 * lost / most_lost_share * share * share / (1 - share);
    return -(sqrt(ratio * ratio + 4 * ratio) - ratio) / 2;
}

static void describe(const zi_term *term, int32_t effect, zi_pool *pool, const char **level,
                     const char **name, int32_t *part)
{
    const zi_vecchia *self = term->data;
    zi_places_describe(term, self->places.at[self->place[effect]], pool, level, name, part);
    if (self->groups.labels && !pool->failed) {
        int32_t next = zi_first_at_least(self->first, 0, (int32_t)self->groups.count, effect + 1);
        *level = zi_pool_format(pool, "%s:%s", *level, self->groups.labels[next - 1]);
    }
}

static void summarise(const zi_term *term, const double *natural, zi_text *text)
{
    const zi_vecchia *self = term->data;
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
    return zi_iid_levels_at(&((const zi_vecchia *)term->data)->groups, time, rows, pool);
}

const zi_field_kind zi_point_field = {-1, .over_points = true, .levels_at = levels_at};

const zi_representation zi_neighbour_points = {
    {ZI_POINT_METHODS, .new_work = zi_vecchia_new_work, .precision = zi_vecchia_precision,
     .solve = zi_vecchia_solve, .refine = refine, .map = zi_vecchia_map_rows, .describe = describe,
     .summarise = summarise, .save = save},
    create,
    load,
};
