/* The inside of a mesh, and how to find a place in it. */
#pragma once

#include "base/team.h"
#include "geometry/plane.h"

#include <zicount/geometry.h>

enum {
    ZI_MAX_VERTICES = 2000000
};

typedef struct {
    int64_t vertex_count, triangle_count;
    zi_point *vertices;
    int32_t *corners; /* three to a triangle */
} zi_mesh;

struct zic_mesh {
    zi_pool pool;
    zi_mesh mesh;
};

/* As in zic_mesh_build; 0 is the default. */
typedef struct {
    double largest_edge, cutoff, extension;
    /* If positive, the largest edge holds only this near to a point, and not in all of their hull.
     */
    double reach;
} zi_mesh_lengths;

zic_status zi_mesh_lengths_check(zi_mesh_lengths lengths, zic_error **error);

/* Builds a mesh around sorted, distinct points. `team` is polled, and may be NULL. */
zic_status zi_mesh_build(zi_pool *pool, int64_t count, const zi_point *points,
                         zi_mesh_lengths lengths, zi_team *team, zi_mesh *mesh, zic_error **error);

/* Fills the triangles of a mesh whose vertices are set. `corners` has room for 6 to a vertex. */
zic_status zi_mesh_triangulate(zi_mesh *mesh, zic_error **error);

/* Fails unless the corners are vertices, every vertex is a corner and no triangle is flat. */
zic_status zi_mesh_check(const zi_mesh *mesh, zic_error **error);

/* The caller checks the pool. */
zi_mesh zi_mesh_copy(zi_pool *pool, const zi_mesh *mesh);

/* Whether a triangle's area is lost in the rounding of its sides. */
bool zi_triangle_is_flat(const zi_point corner[3]);

static inline void zi_mesh_triangle(const zi_mesh *mesh, int64_t triangle, zi_point corner[3])
{
    for (int k = 0; k < 3; k++)
        corner[k] = mesh->vertices[mesh->corners[3 * triangle + k]];
}

/* The triangles that may meet each cell of a grid. */
typedef struct {
    zi_grid grid;
    int64_t *start;
    int32_t *triangles;
} zi_mesh_index;

/* The caller checks the pool. */
zi_mesh_index zi_mesh_index_new(zi_pool *pool, const zi_mesh *mesh);

/* The triangle that holds `p`, with p's barycentric weights; -1 outside the mesh. */
int64_t zi_mesh_locate(const zi_mesh *mesh, const zi_mesh_index *index, zi_point p,
                       double weights[3]);
