/* The options of area and point terms. */
#include "request/operation.h"

#include <stdlib.h>

static zic_status set_graph(zic_report *run, zic_design *design, zic_error **error)
{
    const zic_table *edges = NULL;
    ZI_CHECK(zi_given_areas(run, "graph", &edges, error));
    return zic_design_set_graph_from_table(design, edges, zi_given_text(run, "area-id"), error);
}

static zic_status set_mesh(zic_report *run, zic_design *design, zic_error **error)
{
    ZI_REQUIRE(zi_has(run, "vertices") && zi_has(run, "triangles"),
               "a mesh needs both the option `vertices` and the option `triangles`");
    const zic_table *vertices = NULL, *triangles = NULL;
    ZI_CHECK(zi_given_table(run, "vertices", &vertices, error));
    ZI_CHECK(zi_given_table(run, "triangles", &triangles, error));
    return zic_design_set_mesh_from_tables(design, vertices, triangles, error);
}

static zic_status set_knots(zic_report *run, zic_design *design, zic_error **error)
{
    const char *text = zi_given_text(run, "knots");
    const zic_table *knots = NULL;
    char *end = NULL;
    int64_t count = strtoll(text, &end, 10);
    if (end > text && *end == 0)
        return zic_design_set_knots(design, count, NULL, NULL, error);
    ZI_CHECK(zi_given_table(run, "knots", &knots, error));
    return zic_design_set_knots_from_table(design, knots, error);
}

static zic_status set_geometry(zic_report *run, zic_design *design, zic_error **error)
{
    bool given = zi_has(run, "vertices") || zi_has(run, "triangles");
    bool built = zi_has(run, "largest-edge") || zi_has(run, "cutoff") || zi_has(run, "extension");
    ZI_REQUIRE(given + built + zi_has(run, "exact") + zi_has(run, "knots") <= 1,
               "choose one of a mesh's lengths, a mesh's files, the option `exact` and the option "
               "`knots`");
    if (zi_has(run, "graph") || zi_has(run, "area-id"))
        ZI_CHECK(set_graph(run, design, error));
    if (zi_has(run, "lonlat"))
        ZI_CHECK(zic_design_set_coordinates(design, ZIC_COORDINATES_LONLAT, error));
    if (given)
        ZI_CHECK(set_mesh(run, design, error));
    if (built)
        ZI_CHECK(zic_design_set_mesh_lengths(design, zi_given_number(run, "largest-edge", 0),
                                             zi_given_number(run, "cutoff", 0),
                                             zi_given_number(run, "extension", 0), error));
    if (zi_has(run, "exact"))
        ZI_CHECK(zic_design_set_points(design, ZIC_POINTS_EXACT, error));
    if (zi_has(run, "knots"))
        ZI_CHECK(set_knots(run, design, error));
    if (zi_has(run, "smoothness"))
        ZI_CHECK(zic_design_set_smoothness(design, zi_given_number(run, "smoothness", 1), error));
    return ZIC_OK;
}

const zi_option_group zi_geometry_options = {
    "Areas and points",
    (const zi_option[]){
        {"graph", "FILE",
         "the neighbours for car, icar and bym2: pairs or a matrix as CSV, a GAL or INLA graph, or "
         "outlines as " ZI_OUTLINE_FORMATS,
         ZI_OPTION_TABLE},
        ZI_AREA_ID_OPTION,
        {"lonlat", NULL, "coordinates are longitude and latitude, and lengths are kilometres"},
        {"largest-edge", "LENGTH", "give matern a mesh with this edge among the data",
         ZI_OPTION_NUMBER},
        {"cutoff", "LENGTH",
         "places closer than this share a vertex (default: 0.4 of the largest edge)",
         ZI_OPTION_NUMBER},
        {"extension", "LENGTH",
         "how far the mesh reaches beyond the data (default: 0.3 of their diameter)",
         ZI_OPTION_NUMBER},
        {"vertices", "FILE.csv", "x and y of the vertices of your own mesh", ZI_OPTION_TABLE},
        {"triangles", "FILE.csv", "its triangles, as three vertex numbers from 1", ZI_OPTION_TABLE},
        {"exact", NULL, "give point terms their dense covariance, however many the places"},
        {"knots", "N|FILE.csv", "a predictive process on N of the places, or on a file's x and y",
         ZI_OPTION_TABLE},
        {"smoothness", "NU",
         "of matern: 0.5, 1 (the default, and the only one on a mesh), 1.5 or 2.5",
         ZI_OPTION_NUMBER},
        {NULL}},
    .on_design = set_geometry};
