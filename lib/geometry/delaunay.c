/* The Delaunay triangulation, by Qhull. */
#include "geometry/mesh.h"

#include <libqhull_r/qhull_ra.h>

static void collect_triangles(qhT *qh, zi_mesh *mesh)
{
    facetT *facet;
    mesh->triangle_count = 0;
    FORALLfacets
    {
        if (facet->upperdelaunay || mesh->triangle_count == 2 * mesh->vertex_count)
            continue;
        int32_t *corners = mesh->corners + 3 * mesh->triangle_count;
        bool real = true;
        for (int k = 0; k < 3; k++) {
            corners[k] = qh_pointid(qh, SETelemt_(facet->vertices, k, vertexT)->point);
            real = real && corners[k] >= 0 && corners[k] < mesh->vertex_count;
        }
        if (!real)
            continue;
        /* Vertices in line on the boundary give slivers. */
        zi_point corner[3];
        zi_mesh_triangle(mesh, mesh->triangle_count, corner);
        mesh->triangle_count += !zi_triangle_is_flat(corner);
    }
}

zic_status zi_mesh_triangulate(zi_mesh *mesh, zic_error **error)
{
    zi_pool pool = {0};
    qhT *qh = ZI_NEW(&pool, qhT, 1);
    /* Without a stream of its own, Qhull writes to the host's standard error. */
    FILE *discarded = fopencookie(NULL, "w", (cookie_io_functions_t){0});
    int code = qh_ERRmem, long_blocks, long_bytes;
    if (qh && discarded) {
        char options[] = "qhull d Qt Qbb Qz Q12 Pp";
        qh_zero(qh, discarded);
        code = qh_new_qhull(qh, 2, (int)mesh->vertex_count, &mesh->vertices->x, False, options,
                            NULL, discarded);
        if (code == qh_ERRnone)
            collect_triangles(qh, mesh);
        qh_freeqhull(qh, !qh_ALL);
        /* Qhull forgets these two tables if memory ran out while it was setting them up. */
        if (qh->qhmem.LASTsize == 0) {
            qh_free(qh->qhmem.sizetable);
            qh_free(qh->qhmem.freelists);
        }
        qh_memfreeshort(qh, &long_blocks, &long_bytes);
    }
    if (discarded)
        fclose(discarded);
    zi_pool_free(&pool);
    if (code == qh_ERRmem)
        return ZI_OUT_OF_MEMORY(error);
    if (code != qh_ERRnone)
        return ZI_FAIL(error, ZIC_ERROR_NUMERIC,
                       "the places cannot be triangulated (Qhull's code %d); try a larger cutoff",
                       code);
    return ZIC_OK;
}
