/* The outlines of areas: a table with a row for each area, and a column of polygons as WKT. */
#pragma once

#include "data/table.h"
#include "geometry/graph.h"
#include "geometry/plane.h"

typedef struct {
    zi_point at;
    int32_t row, ring; /* rings are numbered through the table */
    int64_t next;      /* the vertex that follows round the ring */
} zi_outline_vertex;

/* The first column of polygons; NULL if there is none. */
const zi_column *zi_outline_column(const zic_table *table);

/* Lists the vertices of every ring in turn; there is at least one. */
zic_status zi_outline_vertices(const zic_table *table, zi_pool *pool, zi_outline_vertex **vertices,
                               int64_t *count, zic_error **error);

zi_box zi_outline_box(const zi_outline_vertex *vertices, int64_t count);

/* The areas' names, from the column `id` or, if that is NULL, from the one that names most of
 * `areas`. Without `areas` too, it is the first column with a name for each row. */
zic_status zi_outline_names(const zic_table *table, const char *id, const zi_levels *areas,
                            zi_pool *pool, zi_levels *names, zic_error **error);

/* The graph in which areas are neighbours if their outlines touch, if only at a point. */
zic_status zi_graph_from_outlines(const zic_table *table, const char *id, const zi_levels *areas,
                                  zic_graph **graph, zic_error **error);
