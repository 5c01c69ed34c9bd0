#include "terms/points/places.h"

#include "geometry/saved.h"

static zic_status read_places(zi_frame *frame, const zi_node *const *arguments,
                              zi_latent_factor *factor)
{
    const zi_value *x, *y;
    ZI_CHECK(zi_frame_value(frame, arguments[0], ZI_ROLE_LATENT, false, &x));
    ZI_CHECK(zi_frame_value(frame, arguments[1], ZI_ROLE_LATENT, false, &y));
    factor->x = (zi_vector){x->columns[0], 1};
    factor->y = (zi_vector){y->columns[0], 1};
    factor->levels.name = zi_pool_join(frame->pool, zi_node_label(frame->pool, arguments[0]), ", ",
                                       zi_node_label(frame->pool, arguments[1]));
    return ZI_FRAME_STATUS(frame);
}

const zi_term_syntax zi_point_syntax = {{"x", "y"}, 2, .read = read_places};

const zi_geometry *zi_geometry_of(const zic_design *design)
{
    static const zi_geometry defaults;
    return design->geometry ? design->geometry : &defaults;
}

static zic_status project(const zi_projection *projection, zi_point *p, const char *noun,
                          int64_t index, zic_error **error)
{
    zi_point given = *p;
    *p = zi_project(projection, given);
    if (zi_point_is_usable(*p))
        return ZIC_OK;
    return ZI_FAIL(error, ZIC_ERROR_DATA, "%s %lld is at (%g, %g), which is %s", noun,
                   (long long)index + 1, given.x, given.y,
                   projection->lonlat ? "not a longitude and latitude in the hemisphere of the data"
                                      : "out of range");
}

zic_status zi_places_project(const zi_places *places, int64_t count, zi_point *points,
                             const char *noun, zic_error **error)
{
    for (int64_t i = 0; i < count; i++)
        ZI_CHECK(project(&places->projection, &points[i], noun, i, error));
    return ZIC_OK;
}

zic_status zi_places_of_rows(const zi_projection *projection, const zi_latent_statement *statement,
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

static zic_status declare(zi_places *places, zi_term *term, zi_pool *pool, int32_t part,
                          zic_error **error)
{
    zi_box box = places->count > 0 ? zi_bounding_box(places->count, places->at) : (zi_box){0};
    places->diameter = zi_distance(box.low, box.high);
    if (!(places->diameter > 1e-30))
        return ZI_FAIL(error, ZIC_ERROR_DATA, "%s needs at least two distinct places", term->label);
    double typical = places->diameter / 5;
    zi_field_hyper range = {places->projection.lonlat ? "range_km" : "range", ZI_HYPER_RANGE,
                            log(typical), typical};
    zi_field_declare(term, pool, part, 2, (zi_field_hyper[]){ZI_FIELD_SD, range});
    return ZI_POOL_STATUS(pool, error);
}

zic_status zi_places_create(zi_places *places, zi_term *term, zi_pool *pool,
                            const zi_latent_statement *statement, const zic_design *design,
                            zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    zi_sites sites;
    zi_point *at;
    *places = (zi_places){0};
    ZI_TRY(zi_places_of_rows(&places->projection, statement, design, &scratch, &sites, &at, error));
    if (zi_geometry_of(design)->coordinates == ZIC_COORDINATES_LONLAT) {
        places->projection = zi_projection_about(sites.count, at);
        ZI_TRY(zi_places_of_rows(&places->projection, statement, design, &scratch, &sites, &at,
                                 error));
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
    return zi_field_save(term, json_pack("{s:b, s:o, s:o}", "lonlat", places->projection.lonlat,
                                         "centre", zi_json_points(&places->projection.centre, 1),
                                         "places", zi_json_points(places->at, places->count)));
}

zic_status zi_places_load(zi_places *places, zi_term *term, zi_pool *pool, const json_t *saved,
                          zic_error **error)
{
    int32_t part;
    int64_t centres;
    ZI_CHECK(zi_field_load_part(saved, &part, error));
    zi_json_reader reader = {pool, error};
    places->projection.lonlat = zi_json_read_boolean(&reader, saved, "lonlat");
    const zi_point *centre = zi_json_read_points(&reader, saved, "centre", &centres);
    places->at = zi_json_read_points(&reader, saved, "places", &places->count);
    if (!zi_json_expect(&reader, centres == 1, "centre"))
        return reader.status;
    places->projection.centre = *centre;
    places->count = zi_points_distinct(places->count, places->at);
    return declare(places, term, pool, part, error);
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
