/* What the area terms share. Their data starts with a zi_graph, and their effects are one or more
 * layers with a value for each of its areas, whether or not that has rows. */
#pragma once

#include "data/formula/term_syntax.h"
#include "geometry/graph.h"
#include "terms/areas/intrinsic.h"
#include "terms/field.h"

/* What an area term's `field` points to. */
typedef struct {
    zi_field_kind field;
    /* Completes a term from a graph that lies in `pool`. */
    zic_status (*build)(zi_term *term, zi_pool *pool, int32_t part, zi_graph graph,
                        zic_error **error);
} zi_area_kind;

/* f(area). */
extern const zi_term_syntax zi_area_syntax;

/* The members of zi_term_kind that every area term has. A row takes the sum of its area's layers.
 */
#define ZI_AREA_KIND(word, area_kind)                                                              \
    .name = (word), .syntax = &zi_area_syntax, .field = &(area_kind).field,                        \
    .create = zi_areas_create, .find_limits = zi_field_find_limits, .load = zi_areas_load,         \
    .save = zi_areas_save, .describe = zi_areas_describe, .map = zi_areas_map

zic_status zi_areas_create(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                           const zic_design *design, zic_error **error);
zic_status zi_areas_load(zi_term *term, zi_pool *pool, const json_t *saved, zic_error **error);
json_t *zi_areas_save(const zi_term *term);
void zi_areas_describe(const zi_term *term, int32_t effect, zi_pool *pool, const char **level,
                       const char **name, int32_t *part);
zic_status zi_areas_map(const zi_term *term, const zi_latent_statement *statement,
                        const zic_design *design, const double *hyper, bool all_new, zi_pool *pool,
                        zi_map *map, zic_error **error);

/* D - A on the graph's pattern, where D holds the degrees, and 1 for an island. The caller checks
 * the pool. */
double *zi_areas_laplacian(zi_pool *pool, const zi_graph *graph);

/* The scaled D - A as the term's first layer, which sums to zero in each component but islands. */
zic_status zi_areas_intrinsic(zi_term *term, zi_pool *pool, const zi_graph *graph,
                              zi_intrinsic *intrinsic, zic_error **error);

/* The areas of a statement of an area term, or of its product; NULL for any other. */
const zi_levels *zi_statement_areas(const zi_latent_statement *statement);
