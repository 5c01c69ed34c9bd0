/* The setters of a design's geometry. */
#include "geometry/geometry.h"

/* A setter changes a copy, which replaces the design's geometry once it is whole. */
static zi_geometry draft_of(zic_design *design)
{
    design->pool.failed = false;
    return design->geometry ? *design->geometry : (zi_geometry){0};
}

static zic_status commit(zic_design *design, const zi_geometry *draft, zic_error **error)
{
    zi_geometry *copy = zi_pool_copy(&design->pool, draft, 1, sizeof *draft);
    ZI_CHECK(ZI_POOL_STATUS(&design->pool, error));
    design->geometry = copy;
    return ZIC_OK;
}

zic_status zic_design_set_graph(zic_design *design, const zic_graph *graph, zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(graph);
    zi_geometry draft = draft_of(design);
    draft.graph = zi_graph_copy(&design->pool, &graph->graph);
    return commit(design, &draft, error);
}

zic_status zic_design_set_mesh(zic_design *design, const zic_mesh *mesh, zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(mesh);
    zi_geometry draft = draft_of(design);
    draft.mesh = zi_mesh_copy(&design->pool, &mesh->mesh);
    return commit(design, &draft, error);
}

zic_status zic_design_set_mesh_lengths(zic_design *design, double largest_edge, double cutoff,
                                       double extension, zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    zi_geometry draft = draft_of(design);
    draft.lengths = (zi_mesh_lengths){largest_edge, cutoff, extension};
    ZI_CHECK(zi_mesh_lengths_check(draft.lengths, error));
    return commit(design, &draft, error);
}

zic_status zic_design_set_coordinates(zic_design *design, int32_t coordinates, zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE(coordinates == ZIC_COORDINATES_PLANAR || coordinates == ZIC_COORDINATES_LONLAT,
               "`coordinates` %d is not a kind of coordinates", coordinates);
    zi_geometry draft = draft_of(design);
    draft.coordinates = coordinates;
    return commit(design, &draft, error);
}

zic_status zic_design_set_points(zic_design *design, int32_t representation, zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE(representation >= ZIC_POINTS_AUTO && representation <= ZIC_POINTS_NEIGHBOURS,
               "`representation` %d is not a representation of points", representation);
    zi_geometry draft = draft_of(design);
    draft.representation = representation;
    return commit(design, &draft, error);
}

zic_status zic_design_set_knots(zic_design *design, int64_t count, const double *x, const double *y,
                                zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE(count >= 2 && count <= ZI_MAX_DENSE_PLACES,
               "there must be from 2 to %d knots, not %lld", ZI_MAX_DENSE_PLACES, (long long)count);
    zi_geometry draft = draft_of(design);
    draft.representation = ZIC_POINTS_KNOTS;
    draft.knot_count = count;
    draft.knots = NULL;
    if (x || y)
        ZI_CHECK(zi_points_copy(&design->pool, count, x, y, "knot", &draft.knots, error));
    return commit(design, &draft, error);
}

zic_status zic_design_set_smoothness(zic_design *design, double smoothness, zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE(zi_smoothness_is_known(smoothness), "the smoothness must be 0.5, 1, 1.5 or 2.5");
    zi_geometry draft = draft_of(design);
    draft.smoothness = smoothness;
    return commit(design, &draft, error);
}
