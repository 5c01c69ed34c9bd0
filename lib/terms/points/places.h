/* What the point terms share. Their hyperparameters are the marginal standard deviation and the
 * range, sqrt(8 smoothness) / kappa, at which the correlation is near 0.13. */
#pragma once

#include "data/formula/term_syntax.h"
#include "geometry/geometry.h"
#include "terms/field.h"

/* f(x, y). */
extern const zi_term_syntax zi_point_syntax;

/* The members of zi_term_kind that every point term has. */
#define ZI_POINT_KIND(word, field_code)                                                            \
    .name = (word), .syntax = &zi_point_syntax,                                                    \
    .field = &(const zi_field_kind){(field_code), .over_points = true},                            \
    .find_limits = zi_field_find_limits

/* matern() on a mesh, which hands a term over to the second where no mesh is wanted. */
extern const zi_term_kind zi_matern_kind, zi_dense_matern_kind;

/* The first member of a point term's data. */
typedef struct {
    zi_projection projection;
    int64_t count;
    zi_point *at; /* the distinct fitted places, projected and sorted */
    double diameter;
} zi_places;

/* Both declare the term's hyperparameters too. */
zic_status zi_places_create(zi_places *places, zi_term *term, zi_pool *pool,
                            const zi_latent_statement *statement, const zic_design *design,
                            zic_error **error);
zic_status zi_places_load(zi_places *places, zi_term *term, zi_pool *pool, const json_t *saved,
                          zic_error **error);

/* An object to which the kind adds its own members. */
json_t *zi_places_save(const zi_term *term);

/* Projects points of the user's in place. `noun` names one in the error. */
zic_status zi_places_project(const zi_places *places, int64_t count, zi_point *points,
                             const char *noun, zic_error **error);

/* Sets the count and `of_row` of the sites of a design's rows, and `at` to their places. */
zic_status zi_places_of_rows(const zi_projection *projection, const zi_latent_statement *statement,
                             const zic_design *design, zi_pool *pool, zi_sites *sites,
                             zi_point **at, zic_error **error);

/* zi_term_kind's `describe`, for an effect at a projected point. */
void zi_places_describe(const zi_term *term, zi_point at, zi_pool *pool, const char **level,
                        const char **name, int32_t *part);

/* The design's geometry, or the defaults. */
const zi_geometry *zi_geometry_of(const zic_design *design);

/* The places of a point term, or of the one in a product; NULL for any other term. */
const zi_places *zi_term_places(const zi_term *term);

/* The projected mesh of the same; NULL if it has none. */
const zi_mesh *zi_term_mesh(const zi_term *term);

/* Whether a point term has a value at a place in the user's coordinates. */
bool zi_term_covers(const zi_term *term, zi_point place);

/* The mean edge of the triangles that hold the places of a term with a mesh. */
double zi_term_mesh_edge(const zi_term *term);
