/* The mesh handle, and the search for a place's triangle. */
#include "geometry/mesh.h"

/* An area below this share of the squared sides, or a barycentric weight this far below 0, may be
 * the rounding of coordinates that are large beside the triangle. */
static const double rounding = 1e-9;

bool zi_triangle_is_flat(const zi_point corner[3])
{
    double sides = zi_distance(corner[0], corner[1]) + zi_distance(corner[0], corner[2]);
    return !(fabs(zi_turn(corner[0], corner[1], corner[2])) > rounding * sides * sides);
}

zic_status zi_mesh_check(const zi_mesh *mesh, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    bool *used = ZI_NEW(&pool, bool, mesh->vertex_count);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    for (int64_t t = 0; t < mesh->triangle_count; t++) {
        for (const int32_t *v = mesh->corners + 3 * t; v < mesh->corners + 3 * t + 3; v++) {
            if (*v < 0 || *v >= mesh->vertex_count)
                ZI_TRY(ZI_FAIL(error, ZIC_ERROR_DATA,
                               "triangle %lld has a corner that is not among the %lld vertices",
                               (long long)t + 1, (long long)mesh->vertex_count));
            used[*v] = true;
        }
        zi_point corner[3];
        zi_mesh_triangle(mesh, t, corner);
        if (zi_triangle_is_flat(corner))
            ZI_TRY(ZI_FAIL(error, ZIC_ERROR_DATA, "triangle %lld has no area", (long long)t + 1));
    }
    for (int64_t v = 0; v < mesh->vertex_count; v++)
        if (!used[v])
            ZI_TRY(ZI_FAIL(error, ZIC_ERROR_DATA, "vertex %lld is a corner of no triangle",
                           (long long)v + 1));
out:
    zi_pool_free(&pool);
    return status;
}

zi_mesh zi_mesh_copy(zi_pool *pool, const zi_mesh *mesh)
{
    return (zi_mesh){mesh->vertex_count, mesh->triangle_count,
                     zi_pool_copy(pool, mesh->vertices, mesh->vertex_count, sizeof(zi_point)),
                     zi_pool_copy(pool, mesh->corners, 3 * mesh->triangle_count, sizeof(int32_t))};
}

static zi_cell_range cells_of(const zi_mesh *mesh, const zi_grid *grid, int64_t triangle)
{
    zi_point corner[3];
    zi_mesh_triangle(mesh, triangle, corner);
    return zi_grid_cells(grid, zi_bounding_box(3, corner));
}

zi_mesh_index zi_mesh_index_new(zi_pool *pool, const zi_mesh *mesh)
{
    zi_grid grid =
        zi_grid_over(zi_bounding_box(mesh->vertex_count, mesh->vertices), mesh->vertex_count);
    int64_t cells = grid.columns * grid.rows, *start = ZI_NEW(pool, int64_t, cells + 1);
    if (start == NULL)
        return (zi_mesh_index){0};
    for (int64_t t = 0; t < mesh->triangle_count; t++) {
        zi_cell_range range = cells_of(mesh, &grid, t);
        ZI_FOR_CELLS(cell, &grid, range)
        start[cell]++;
    }
    for (int64_t cell = 0; cell < cells; cell++)
        start[cell + 1] += start[cell];
    int32_t *triangles = ZI_NEW(pool, int32_t, start[cells]);
    for (int64_t t = 0; triangles && t < mesh->triangle_count; t++) {
        zi_cell_range range = cells_of(mesh, &grid, t);
        ZI_FOR_CELLS(cell, &grid, range)
        triangles[--start[cell]] = (int32_t)t;
    }
    return (zi_mesh_index){grid, start, triangles};
}

int64_t zi_mesh_locate(const zi_mesh *mesh, const zi_mesh_index *index, zi_point p,
                       double weights[3])
{
    int64_t cell = zi_grid_cell(&index->grid, p);
    for (int64_t k = index->start[cell]; k < index->start[cell + 1]; k++) {
        zi_point c[3];
        zi_mesh_triangle(mesh, index->triangles[k], c);
        double area = zi_turn(c[0], c[1], c[2]);
        bool inside = true;
        for (int j = 0; j < 3; j++) {
            weights[j] = zi_turn(p, c[(j + 1) % 3], c[(j + 2) % 3]) / area;
            inside = inside && weights[j] > -rounding;
        }
        if (inside)
            return index->triangles[k];
    }
    return -1;
}

static zic_status deliver(zic_mesh *self, zic_status status, zic_mesh **mesh)
{
    if (status == ZIC_OK)
        *mesh = self;
    else
        zic_mesh_free(self);
    return status;
}

zic_status zic_mesh_new(int64_t vertices, const double *x, const double *y, int64_t triangles,
                        const int32_t *corners, zic_mesh **mesh, zic_error **error)
{
    ZI_REQUIRE_POINTER(mesh);
    *mesh = NULL;
    ZI_REQUIRE_POINTER(corners);
    ZI_REQUIRE(vertices >= 3 && vertices <= ZI_MAX_VERTICES,
               "a mesh has from 3 to %d vertices, not %lld", ZI_MAX_VERTICES, (long long)vertices);
    ZI_REQUIRE(triangles >= 1 && triangles <= 2 * vertices,
               "a mesh of %lld vertices cannot have %lld triangles", (long long)vertices,
               (long long)triangles);
    zic_status status;
    zic_mesh *self = zi_pool_new_handle(sizeof *self);
    if (self == NULL)
        return ZI_OUT_OF_MEMORY(error);
    self->mesh = (zi_mesh){vertices, triangles, NULL,
                           zi_pool_copy(&self->pool, corners, 3 * triangles, sizeof *corners)};
    ZI_TRY(zi_points_copy(&self->pool, vertices, x, y, "vertex", &self->mesh.vertices, error));
    ZI_TRY(zi_mesh_check(&self->mesh, error));
out:
    return deliver(self, status, mesh);
}

zic_status zic_mesh_build(int64_t points, const double *x, const double *y, double largest_edge,
                          double cutoff, double extension, zic_mesh **mesh, zic_error **error)
{
    ZI_REQUIRE_POINTER(mesh);
    *mesh = NULL;
    ZI_REQUIRE(points >= 0, "`points` is negative");
    zi_mesh_lengths lengths = {largest_edge, cutoff, extension};
    ZI_CHECK(zi_mesh_lengths_check(lengths, error));
    zic_status status;
    zi_pool scratch = {0};
    zi_point *places = NULL;
    zic_mesh *self = zi_pool_new_handle(sizeof *self);
    if (self == NULL)
        return ZI_OUT_OF_MEMORY(error);
    ZI_TRY(zi_points_copy(&scratch, points, x, y, "point", &places, error));
    ZI_TRY(zi_mesh_build(&self->pool, zi_points_distinct(points, places), places, lengths, NULL,
                         &self->mesh, error));
out:
    zi_pool_free(&scratch);
    return deliver(self, status, mesh);
}

void zic_mesh_free(zic_mesh *mesh)
{
    if (mesh)
        zi_pool_free(&mesh->pool);
}

int64_t zic_mesh_vertex_count(const zic_mesh *mesh)
{
    return mesh ? mesh->mesh.vertex_count : -1;
}

int64_t zic_mesh_triangle_count(const zic_mesh *mesh)
{
    return mesh ? mesh->mesh.triangle_count : -1;
}

zic_status zic_mesh_vertices(const zic_mesh *mesh, double *x, double *y, int64_t length,
                             zic_error **error)
{
    ZI_REQUIRE_POINTER(mesh);
    ZI_REQUIRE_POINTER(x);
    ZI_REQUIRE_POINTER(y);
    ZI_REQUIRE_LENGTH(length, mesh->mesh.vertex_count);
    for (int64_t v = 0; v < length; v++) {
        x[v] = mesh->mesh.vertices[v].x;
        y[v] = mesh->mesh.vertices[v].y;
    }
    return ZIC_OK;
}

zic_status zic_mesh_triangles(const zic_mesh *mesh, int32_t *corners, int64_t length,
                              zic_error **error)
{
    ZI_REQUIRE_POINTER(mesh);
    ZI_REQUIRE_POINTER(corners);
    ZI_REQUIRE_LENGTH(length, 3 * mesh->mesh.triangle_count);
    memcpy(corners, mesh->mesh.corners, (size_t)length * sizeof *corners);
    return ZIC_OK;
}
