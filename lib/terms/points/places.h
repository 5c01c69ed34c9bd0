/* What the point terms share. Their hyperparameters are the marginal standard deviation; the range,
 * sqrt(8 smoothness) / kappa, at which the correlation is near 0.13; and with anisotropy the two
 * stretches of zi_correlation. */
#pragma once

#include "geometry/geometry.h"
#include "terms/field.h"
#include "terms/points/correlation.h"

/* A term's own arguments, over its design's geometry. */
typedef struct {
    zi_geometry geometry;
    int32_t code; /* ZIC_FIELD */
    int32_t neighbours;
    bool anisotropic;
} zi_point_options;

/* The first member of a point term's data. */
typedef struct {
    zi_projection projection;
    int64_t count;
    zi_point *at; /* the distinct fitted places, projected and sorted */
    zi_tree tree; /* of their positions */
    double diameter, smoothness, nugget;
    int32_t code, representation; /* ZIC_FIELD and ZIC_POINTS */
    bool anisotropic;
} zi_places;

/* How a field over points is represented. matern() and exponential() choose one of these, and hand
 * the term over to its kind. */
typedef struct {
    zi_term_kind kind;
    /* Completes a term whose hyperparameters are declared. */
    zic_status (*create)(zi_term *term, zi_pool *pool, const zi_places *places,
                         const zi_point_options *options, const zi_latent_statement *statement,
                         const zic_design *design, zic_error **error);
    zic_status (*load)(zi_term *term, zi_pool *pool, const zi_places *places, const json_t *saved,
                       zic_error **error);
} zi_representation;

extern const zi_representation zi_dense_points, zi_mesh_points, zi_neighbour_points;

/* The members of zi_term_kind that every representation has. */
extern const zi_field_kind zi_point_field;
#define ZI_POINT_METHODS .field = &zi_point_field, .find_limits = zi_field_find_limits

/* Both declare the term's hyperparameters too. The code of loaded places is the caller's to set. */
zic_status zi_places_create(zi_places *places, zi_term *term, zi_pool *pool,
                            const zi_point_options *options, const zi_latent_statement *statement,
                            const zic_design *design, zic_error **error);
zic_status zi_places_load(zi_places *places, zi_term *term, zi_pool *pool, const json_t *saved,
                          zic_error **error);

/* An object to which the kind adds its own members. */
json_t *zi_places_save(const zi_term *term);

/* Projects points of the user's in place. `noun` names one in the error. */
zic_status zi_places_project(const zi_places *places, int64_t count, zi_point *points,
                             const char *noun, zic_error **error);

/* The positions of projected points; NULL if the pool fails. */
zi_position *zi_places_positions(const zi_places *places, int64_t count, const zi_point *points,
                                 zi_pool *pool);

zi_correlation zi_places_correlation(const zi_places *places, const double *hyper);

/* Sets the count and `of_row` of the sites of a design's rows, and `at` to their places. With
 * `hyper`, it refuses many sites that are all far from the fitted places. */
zic_status zi_places_of_rows(const zi_term *term, const zi_latent_statement *statement,
                             const zic_design *design, const double *hyper, zi_pool *pool,
                             zi_sites *sites, zi_point **at, zic_error **error);

/* Lets sites share what is unseen of them, if they lie in one cell of a grid whose side is about
 * the `reach` of that error's correlation. A sum over a fine grid then has about the right
 * variance. `reach` is NULL where all of the field is unseen, and `group` where there is one field.
 */
zic_status zi_places_share_unseen(const zi_places *places, const double *hyper,
                                  const zi_position *positions, const double *reach,
                                  const int32_t *group, zi_sites *sites, zi_pool *pool,
                                  zic_error **error);

/* The reach of a kriging error is about the distance to the place of this rank in nearness. */
enum {
    ZI_RANK_OF_REACH = 3
};

/* zi_term_kind's `describe`, for an effect at a projected point. */
void zi_places_describe(const zi_term *term, zi_point at, zi_pool *pool, const char **level,
                        const char **name, int32_t *part);

/* Adds the principal ranges and their direction to a summary's line, if there is anisotropy. */
void zi_places_summarise(const zi_places *places, const double *natural, zi_text *text);

/* The places of a point term, or of the one in a product; NULL for any other term. */
const zi_places *zi_term_places(const zi_term *term);

/* The projected mesh of the same; NULL if it has none. */
const zi_mesh *zi_term_mesh(const zi_term *term);

/* Whether a point term has a value at a place in the user's coordinates. */
bool zi_term_covers(const zi_term *term, zi_point place);
