/* Graphs of areas and meshes of the plane, for the spatial terms of a design. */
#ifndef ZICOUNT_GEOMETRY_H
#define ZICOUNT_GEOMETRY_H

#include <zicount/design.h>
#include <zicount/result.h>
#include <zicount/table.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Which areas are neighbours. It is immutable. */
typedef struct zic_graph zic_graph;

/* Creates a graph in which area `from[e]` borders area `to[e]`. An edge may be given in either
 * direction, or both. An area joined to NULL or to itself is in the graph without gaining a
 * neighbour, which is how to list an island. Labels that are whole numbers match by value, so
 * "01001" is "1001". */
zic_status zic_graph_new(int64_t edges, const char *const *from, const char *const *to,
                         zic_graph **graph, zic_error **error);

/* The same from a table's columns `from` and `to`, or else its first two after any row names. A
 * missing value stands for NULL, and a 0 in a column `adjacent` or `weight` for no edge. A square
 * table of numbers is an adjacency matrix, with the areas' names above it or to its left. A
 * table with a column of polygons as WKT holds outlines, which are neighbours if they touch,
 * and are named by the first other column that tells them all apart. */
zic_status zic_graph_from_table(const zic_table *table, zic_graph **graph, zic_error **error);

/* Reads a GAL or INLA graph file as a table of edges, or GeoJSON as one of outlines, with the
 * features' properties and the column `geometry`. For any other file, or none, `*table` is NULL. */
zic_status zic_table_read_areas(const char *path, zic_table **table, zic_error **error);

/* The vertices of a table of outlines, with the columns `outline` (its row) and `ring`, both from
 * 1, and `x` and `y`. */
zic_status zic_table_outlines(const zic_table *table, zic_result **result, zic_error **error);

/* Creates a graph of the areas 0 to `areas` - 1, which are also their labels. */
zic_status zic_graph_from_indices(int64_t areas, int64_t edges, const int32_t *from,
                                  const int32_t *to, zic_graph **graph, zic_error **error);

/* Releases a graph. */
void zic_graph_free(zic_graph *graph);

/* The number of areas. */
int64_t zic_graph_area_count(const zic_graph *graph);

/* The number of distinct edges. */
int64_t zic_graph_edge_count(const zic_graph *graph);

/* The number of connected components, islands included. */
int64_t zic_graph_component_count(const zic_graph *graph);

/* Triangles that cover a region of the plane. It is immutable. */
typedef struct zic_mesh zic_mesh;

/* Creates a mesh from the caller's vertices, and three vertex indices for each triangle. Every
 * vertex must be a corner, and no triangle may be flat. */
zic_status zic_mesh_new(int64_t vertices, const double *x, const double *y, int64_t triangles,
                        const int32_t *corners, zic_mesh **mesh, zic_error **error);

/* Builds a mesh around points by Delaunay refinement. No edge within their convex hull exceeds
 * `largest_edge`; a point within `cutoff` of a vertex does not become one; and coarser triangles
 * reach `extension` beyond the hull, to keep the boundary's effect from the data. A length that is
 * 0 takes its default. For n distinct points in a box with diagonal D those are D / (1.5 sqrt n)
 * kept between D / 40 and D / 15, 0.4 of the largest edge, and 0.3 D. */
zic_status zic_mesh_build(int64_t points, const double *x, const double *y, double largest_edge,
                          double cutoff, double extension, zic_mesh **mesh, zic_error **error);

/* Releases a mesh. */
void zic_mesh_free(zic_mesh *mesh);

/* The number of vertices. */
int64_t zic_mesh_vertex_count(const zic_mesh *mesh);

/* The number of triangles. */
int64_t zic_mesh_triangle_count(const zic_mesh *mesh);

/* Copies the coordinates of the vertices. `length` is their number. */
zic_status zic_mesh_vertices(const zic_mesh *mesh, double *x, double *y, int64_t length,
                             zic_error **error);

/* Copies each triangle's corners. `length` is three times the number of triangles. */
zic_status zic_mesh_triangles(const zic_mesh *mesh, int32_t *corners, int64_t length,
                              zic_error **error);

/* What a point term's coordinates are. */
enum {
    ZIC_COORDINATES_PLANAR = 0,
    /* Longitude and latitude in degrees. Every length is then in kilometres. Places within 30
     * degrees of their centre are projected about it, and others lie on a sphere. */
    ZIC_COORDINATES_LONLAT = 1
};

/* How a point term represents its field. */
enum {
    ZIC_POINTS_AUTO = 0,      /* the library's choice, refined to the fitted range */
    ZIC_POINTS_EXACT = 1,     /* the dense covariance of the distinct places */
    ZIC_POINTS_KNOTS = 2,     /* a predictive process, with each place's variance restored */
    ZIC_POINTS_MESH = 3,      /* finite elements, for matern */
    ZIC_POINTS_NEIGHBOURS = 4 /* Vecchia's approximation, from each place's nearest neighbours */
};

/* Gives car, icar and bym2 terms their graph, which is copied. */
zic_status zic_design_set_graph(zic_design *design, const zic_graph *graph, zic_error **error);

/* The same from a table, as for zic_graph_from_table. Outlines are named by the column `id` or, if
 * that is NULL, by the one that holds the design's areas. */
zic_status zic_design_set_graph_from_table(zic_design *design, const zic_table *table,
                                           const char *id, zic_error **error);

/* Gives matern terms a mesh, in the data's coordinates, in place of a built one. It is copied. */
zic_status zic_design_set_mesh(zic_design *design, const zic_mesh *mesh, zic_error **error);

/* The same from tables. The coordinates of the vertices are found as those of knots are, and each
 * row of `triangles` holds three row numbers of `vertices`, from 1. */
zic_status zic_design_set_mesh_from_tables(zic_design *design, const zic_table *vertices,
                                           const zic_table *triangles, zic_error **error);

/* Gives matern terms a mesh that is built with these lengths, as in zic_mesh_build. */
zic_status zic_design_set_mesh_lengths(zic_design *design, double largest_edge, double cutoff,
                                       double extension, zic_error **error);

/* Sets the ZIC_COORDINATES of point terms. */
zic_status zic_design_set_coordinates(zic_design *design, int32_t coordinates, zic_error **error);

/* Chooses a ZIC_POINTS representation for point terms. */
zic_status zic_design_set_points(zic_design *design, int32_t representation, zic_error **error);

/* Chooses ZIC_POINTS_KNOTS, on `count` knots that are copied. With `x` and `y` NULL, that many of
 * the data's places are picked to cover the rest. Without this call, 64 are. */
zic_status zic_design_set_knots(zic_design *design, int64_t count, const double *x, const double *y,
                                zic_error **error);

/* The same from the columns of a table that are named as the term's coordinates are, or else x and
 * y, or lon and lat, or else are its only two after any row names. */
zic_status zic_design_set_knots_from_table(zic_design *design, const zic_table *knots,
                                           zic_error **error);

/* Sets the smoothness of matern terms to 0.5, 1 (the default, and the only one on a mesh), 1.5 or
 * 2.5. */
zic_status zic_design_set_smoothness(zic_design *design, double smoothness, zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
