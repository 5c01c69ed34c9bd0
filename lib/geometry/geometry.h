/* What a design's spatial terms take beyond their variables. */
#pragma once

#include "data/design.h"
#include "geometry/graph.h"
#include "geometry/mesh.h"

/* The most places that share a dense covariance, and that one place may depend on without that. */
enum {
    ZI_MAX_DENSE_PLACES = 3000,
    ZI_MAX_NEIGHBOURS = 60
};

/* A member that is 0 is absent, or takes its default. */
typedef struct zi_geometry {
    zi_graph graph;
    zi_mesh mesh;
    zi_mesh_lengths lengths;
    int32_t coordinates, representation;
    int64_t knot_count;
    zi_point *knots;
    double smoothness;
} zi_geometry;

/* The Matern correlations that have a closed form here. */
static inline bool zi_smoothness_is_known(double smoothness)
{
    return smoothness == 0.5 || smoothness == 1 || smoothness == 1.5 || smoothness == 2.5;
}
