#include "terms/points/places.h"

#include "geometry/saved.h"

#include <zicount/prior.h>

/* Further than 30 degrees from its centre, the projection stretches distances by over 5%. */
static const double widest_projection_km = ZI_EARTH_RADIUS_KM * M_PI / 6;

/* The range at which a search starts, and the median of its prior, as a share of the diameter. */
static const double typical_range = 0.2;

/* Every place has an independent part with this share of the field's variance, which no counts can
 * see. It keeps conditional variances far enough above rounding, where places nearly coincide, for
 * the differences of the gradient that give standard errors. Format 1 had the second. */
static const double nugget = 1e-6, format_1_nugget = 1e-8;

/* A stretch of 1 is a ratio of 2.7 between the ranges in two directions. */
static const zi_prior_law stretch_prior = {ZIC_PRIOR_NORMAL, {0, 1}};

/* The correlation of a whole field integrates to the area of a square of this many ranges a side.
 */
static const double reach_in_ranges = 1.25;

/* So many new places, none within this many diameters of a fitted one, are in other coordinates. */
enum {
    FEWEST_IN_GRID = 10
};
static const double farthest_grid = 1;

static zic_status project(const zi_projection *projection, zi_point *p, const char *noun,
                          int64_t index, zic_error **error)
{
    zi_point given = *p;
    *p = zi_project(projection, given);
    if (zi_point_is_usable(*p))
        return ZIC_OK;
    return ZI_FAIL(error, ZIC_ERROR_DATA, "%s %lld is at (%g, %g), which is %s", noun,
                   (long long)index + 1, given.x, given.y,
                   projection->sphere ? "not a longitude and latitude"
                   : projection->lonlat
                       ? "not a longitude and latitude in the hemisphere of the data"
                       : "out of range");
}

zic_status zi_places_project(const zi_places *places, int64_t count, zi_point *points,
                             const char *noun, zic_error **error)
{
    for (int64_t i = 0; i < count; i++)
        ZI_CHECK(project(&places->projection, &points[i], noun, i, error));
    return ZIC_OK;
}

zi_position *zi_places_positions(const zi_places *places, int64_t count, const zi_point *points,
                                 zi_pool *pool)
{
    zi_position *positions = ZI_NEW_RAW(pool, zi_position, count);
    for (int64_t k = 0; positions && k < count; k++)
        positions[k] = zi_position_of(&places->projection, points[k]);
    return positions;
}

/* Along the globe, only the exponential is a valid correlation. Smoother ones take the chord. */
zi_correlation zi_places_correlation(const zi_places *places, const double *hyper)
{
    bool along_globe = places->projection.sphere && places->smoothness == 0.5;
    zi_correlation correlation =
        zi_correlation_new(places->smoothness, exp(hyper[1]), along_globe ? ZI_EARTH_RADIUS_KM : 0,
                           places->anisotropic ? hyper + 2 : NULL);
    correlation.nugget = places->nugget;
    return correlation;
}

static zic_status find_sites(const zi_projection *projection, const zi_latent_statement *statement,
                             const zic_design *design, zi_pool *pool, zi_sites *sites,
                             zi_point **at, zic_error **error)
{
    const zi_latent_factor *factor = statement->factors;
    zi_point *of_row = ZI_NEW_RAW(pool, zi_point, design->rows);
    zi_point *distinct = *at = ZI_NEW_RAW(pool, zi_point, design->rows);
    sites->of_row = ZI_NEW(pool, int32_t, design->rows);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    int64_t count = 0;
    for (int64_t i = 0; i < design->rows; i++) {
        of_row[i] = (zi_point){zi_vector_at(factor->x, i, NAN), zi_vector_at(factor->y, i, NAN)};
        if ((design->incomplete && design->incomplete[i]) || isnan(of_row[i].x) ||
            isnan(of_row[i].y)) {
            sites->of_row[i] = -1;
            continue;
        }
        ZI_CHECK(project(projection, &of_row[i], "row", i, error));
        distinct[count++] = of_row[i];
    }
    sites->count = zi_points_distinct(count, distinct);
    for (int64_t i = 0; i < design->rows; i++)
        if (sites->of_row[i] == 0)
            sites->of_row[i] = (int32_t)zi_points_find(sites->count, distinct, of_row[i]);
    return ZIC_OK;
}

static bool is_far(const zi_places *places, zi_point p)
{
    zi_position position = zi_position_of(&places->projection, p);
    int32_t nearest;
    double square = 0;
    zi_tree_nearest(&places->tree, &position, INT32_MAX, 1, &nearest, &square);
    return sqrt(square) > farthest_grid * places->diameter;
}

zic_status zi_places_of_rows(const zi_term *term, const zi_latent_statement *statement,
                             const zic_design *design, const double *hyper, zi_pool *pool,
                             zi_sites *sites, zi_point **at, zic_error **error)
{
    const zi_places *places = term->data;
    ZI_CHECK(find_sites(&places->projection, statement, design, pool, sites, at, error));
    bool all_far = hyper && sites->count >= FEWEST_IN_GRID;
    for (int64_t s = 0; all_far && s < sites->count; s++)
        all_far = is_far(places, (*at)[s]);
    if (!all_far)
        return ZIC_OK;
    zi_point given = zi_unproject(&places->projection, (*at)[sites->count / 2]);
    zi_point fitted = zi_unproject(&places->projection, places->at[places->count / 2]);
    return ZI_FAIL(error, ZIC_ERROR_DATA,
                   "the new places, around (%g, %g), all lie far from those that %s was fitted to, "
                   "around (%g, %g); are the coordinates swapped, or in other units?",
                   given.x, given.y, term->label, fitted.x, fitted.y);
}

/* Fowler, Noll and Vo's hash, a number at a time. Its two halves then name a cell. */
static const uint64_t hash_basis = 0xcbf29ce484222325, hash_prime = 0x100000001b3;

static uint64_t mix(uint64_t hash, double whole)
{
    hash = (hash ^ (uint64_t)(int64_t)fmod(whole, 0x1p53)) * hash_prime;
    return hash ^ hash >> 32;
}

zic_status zi_places_share_unseen(const zi_places *places, const double *hyper,
                                  const zi_position *positions, const double *reach,
                                  const int32_t *group, zi_sites *sites, zi_pool *pool,
                                  zic_error **error)
{
    int32_t *high = ZI_NEW(pool, int32_t, sites->count), *low = ZI_NEW(pool, int32_t, sites->count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    double widest = reach_in_ranges * exp(hyper[1]);
    zi_position origin = zi_position_of(&places->projection, places->at[0]);
    for (int64_t s = 0; s < sites->count; s++) {
        double halvings =
            reach && reach[s] > 0 && reach[s] < widest ? ceil(log2(widest / reach[s])) : 0;
        uint64_t hash = mix(mix(hash_basis, halvings), group ? group[s] : 0);
        for (int axis = 0; axis < 3; axis++)
            hash = mix(hash,
                       floor((positions[s].at[axis] - origin.at[axis]) * exp2(halvings) / widest));
        high[s] = (int32_t)((hash >> 32) % INT32_MAX);
        low[s] = (int32_t)((uint32_t)hash % INT32_MAX);
    }
    zi_sites cells;
    int64_t *example;
    ZI_CHECK(zi_sites_of_pairs(&cells, pool, sites->count, high, low, &example, error));
    sites->shared = cells.of_row;
    return ZIC_OK;
}

/* The diagonal of the box around positions. */
static double diameter_of(int64_t count, const zi_position *positions)
{
    zi_position low = positions[0], high = low;
    for (int64_t k = 1; k < count; k++)
        for (int axis = 0; axis < 3; axis++) {
            low.at[axis] = fmin(low.at[axis], positions[k].at[axis]);
            high.at[axis] = fmax(high.at[axis], positions[k].at[axis]);
        }
    return sqrt(zi_squared_gap(&low, &high));
}

static zic_status declare(zi_places *places, zi_term *term, zi_pool *pool, int32_t part,
                          zic_error **error)
{
    const zi_position *positions = zi_places_positions(places, places->count, places->at, pool);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    places->diameter = places->count > 0 ? diameter_of(places->count, positions) : 0;
    if (!(places->diameter > 1 / ZI_LONGEST_LENGTH))
        return ZI_FAIL(error, ZIC_ERROR_DATA, "%s needs at least two distinct places", term->label);
    if (places->anisotropic && places->projection.sphere)
        return ZI_FAIL(
            error, ZIC_ERROR_UNSUPPORTED,
            "the places of %s span too much of the globe for one direction of anisotropy",
            term->label);
    places->tree = zi_tree_new(pool, (int32_t)places->count, positions, NULL);
    double typical = typical_range * places->diameter;
    const zi_field_hyper hypers[] = {
        ZI_FIELD_SD,
        {places->projection.lonlat ? "range_km" : "range", ZI_HYPER_RANGE, .start = log(typical),
         .scale = typical},
        {"stretch_x", ZI_HYPER_REAL, .scale = 1, .prior = &stretch_prior},
        {"stretch_xy", ZI_HYPER_REAL, .scale = 1, .prior = &stretch_prior}};
    zi_field_declare(term, pool, part, places->anisotropic ? 4 : 2, hypers);
    return ZI_POOL_STATUS(pool, error);
}

/* A mesh needs the plane, and so takes the projection however much that distorts. */
static zi_projection choose_projection(int64_t count, const zi_point *places, bool flat)
{
    zi_projection projection = zi_projection_about(count, places);
    for (int64_t k = 0; !flat && k < count; k++)
        if (!(zi_distance(zi_project(&projection, places[k]), (zi_point){0}) <=
              widest_projection_km))
            return (zi_projection){true, {places[0].x}, true};
    return projection;
}

zic_status zi_places_create(zi_places *places, zi_term *term, zi_pool *pool,
                            const zi_point_options *options, const zi_latent_statement *statement,
                            const zic_design *design, zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    zi_sites sites;
    zi_point *at;
    const zi_geometry *geometry = &options->geometry;
    *places = (zi_places){.smoothness = geometry->smoothness,
                          .nugget = nugget,
                          .code = options->code,
                          .representation = geometry->representation,
                          .anisotropic = options->anisotropic};
    ZI_TRY(find_sites(&places->projection, statement, design, &scratch, &sites, &at, error));
    if (geometry->coordinates == ZIC_COORDINATES_LONLAT) {
        places->projection =
            choose_projection(sites.count, at, geometry->representation == ZIC_POINTS_MESH);
        ZI_TRY(find_sites(&places->projection, statement, design, &scratch, &sites, &at, error));
    }
    places->count = sites.count;
    places->at = zi_pool_copy(pool, at, sites.count, sizeof *at);
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    ZI_TRY(declare(places, term, pool, statement->effects[0].part, error));
out:
    zi_pool_free(&scratch);
    return status;
}

json_t *zi_places_save(const zi_term *term)
{
    const zi_places *places = term->data;
    const zi_projection *projection = &places->projection;
    return zi_field_save(
        term, json_pack("{s:b, s:b, s:b, s:b, s:f, s:o, s:o}", "lonlat", projection->lonlat,
                        "sphere", projection->sphere, "anisotropic", places->anisotropic,
                        "exponential", places->code == ZIC_FIELD_EXPONENTIAL, "smoothness",
                        places->smoothness, "centre", zi_json_points(&projection->centre, 1),
                        "places", zi_json_points(places->at, places->count)));
}

/* Format 1 lacks the members that are read as optional here. */
zic_status zi_places_load(zi_places *places, zi_term *term, zi_pool *pool, const json_t *saved,
                          zic_error **error)
{
    int32_t part;
    int64_t centres;
    ZI_CHECK(zi_field_load_part(saved, &part, error));
    zi_json_reader reader = {pool, error};
    *places = (zi_places){
        .projection = {zi_json_read_boolean(&reader, saved, "lonlat"),
                       .sphere = json_is_true(json_object_get(saved, "sphere"))},
        .code = json_is_true(json_object_get(saved, "exponential")) ? ZIC_FIELD_EXPONENTIAL
                                                                    : ZIC_FIELD_MATERN,
        .representation = json_object_get(saved, "knots")        ? ZIC_POINTS_KNOTS
                          : json_object_get(saved, "neighbours") ? ZIC_POINTS_NEIGHBOURS
                                                                 : ZIC_POINTS_MESH,
        .nugget = json_object_get(saved, "sphere") ? nugget : format_1_nugget,
        .anisotropic = json_is_true(json_object_get(saved, "anisotropic"))};
    bool on_mesh = places->representation == ZIC_POINTS_MESH;
    places->smoothness = on_mesh ? 1 : zi_json_read_number(&reader, saved, "smoothness");
    zi_json_expect(&reader, zi_smoothness_is_known(places->smoothness), "smoothness");
    zi_json_expect(&reader, !on_mesh || !(places->anisotropic || places->projection.sphere),
                   "vertices");
    zi_json_expect(&reader,
                   !zi_term_is_product(term) || places->representation == ZIC_POINTS_NEIGHBOURS,
                   "neighbours");
    const zi_point *centre = zi_json_read_points(&reader, saved, "centre", &centres);
    places->at = zi_json_read_points(&reader, saved, "places", &places->count);
    if (!zi_json_expect(&reader, centres == 1, "centre"))
        return reader.status;
    places->projection.centre = *centre;
    places->count = zi_points_distinct(places->count, places->at);
    return declare(places, term, pool, part, error);
}

void zi_places_summarise(const zi_places *places, const double *natural, zi_text *text)
{
    if (!places->anisotropic)
        return;
    double stretch = exp(hypot(natural[2], natural[3]) / 2);
    zi_text_add(text, "; the range is %.3g at %.0f degrees from x towards y, and %.3g across that",
                natural[1] * stretch, atan2(natural[3], natural[2]) * 90 / M_PI,
                natural[1] / stretch);
}

void zi_places_describe(const zi_term *term, zi_point at, zi_pool *pool, const char **level,
                        const char **name, int32_t *part)
{
    zi_point place = zi_unproject(&((const zi_places *)term->data)->projection, at);
    *level = zi_pool_format(pool, "%.10g %.10g", place.x, place.y);
    *name = "field";
    *part = zi_field_part(term);
}

const zi_places *zi_term_places(const zi_term *term)
{
    term = zi_product_space(term);
    return term->kind->field && term->kind->field->over_points ? term->data : NULL;
}
