/* The options of time, area and point terms, and of INLA. */
#include "cli.h"

static zic_table *read_option(const char *option)
{
    return cli_read_side_table(cli_text(option));
}

static void set_graph(zic_design *design)
{
    zic_table *edges = read_option("graph");
    zic_graph *graph = NULL;
    CHECK(zic_graph_from_table(edges, &graph, &error));
    CHECK(zic_design_set_graph(design, graph, &error));
    zic_graph_free(graph);
    zic_table_free(edges);
}

static void set_mesh(zic_design *design)
{
    if (!cli_has("vertices") || !cli_has("triangles"))
        cli_fail("a mesh needs both --vertices and --triangles");
    zic_table *vertices = read_option("vertices"), *triangles = read_option("triangles");
    CHECK(zic_design_set_mesh_from_tables(design, vertices, triangles, &error));
    zic_table_free(triangles);
    zic_table_free(vertices);
}

static void set_knots(zic_design *design)
{
    const char *text = cli_text("knots");
    char *end;
    long long count = strtoll(text, &end, 10);
    if (end > text && *end == '\0') {
        CHECK(zic_design_set_knots(design, count, NULL, NULL, &error));
        return;
    }
    zic_table *knots = read_option("knots");
    CHECK(zic_design_set_knots_from_table(design, knots, &error));
    zic_table_free(knots);
}

static void set_geometry(const zic_table *table, zic_design *design)
{
    bool given = cli_has("vertices") || cli_has("triangles");
    bool built = cli_has("largest-edge") || cli_has("cutoff") || cli_has("extension");
    if (given + built + cli_has("exact") + cli_has("knots") > 1)
        cli_fail("choose one of a mesh's lengths, a mesh's files, --exact and --knots");
    if (cli_has("graph"))
        set_graph(design);
    if (cli_has("lonlat"))
        CHECK(zic_design_set_coordinates(design, ZIC_COORDINATES_LONLAT, &error));
    if (given)
        set_mesh(design);
    if (built)
        CHECK(zic_design_set_mesh_lengths(design, cli_number("largest-edge", 0),
                                          cli_number("cutoff", 0), cli_number("extension", 0),
                                          &error));
    if (cli_has("exact"))
        CHECK(zic_design_set_points(design, ZIC_POINTS_EXACT, &error));
    if (cli_has("knots"))
        set_knots(design);
    if (cli_has("smoothness"))
        CHECK(zic_design_set_smoothness(design, cli_number("smoothness", 1), &error));
}

const cli_group geometry_group = {
    "Areas and points",
    (const cli_option[]){
        {"graph", "EDGES.csv", "pairs of neighbouring areas, for car, icar and bym2"},
        {"lonlat", NULL, "coordinates are longitude and latitude, and lengths are kilometres"},
        {"largest-edge", "LENGTH",
         "of matern's mesh among the data (default: 1/15 to 1/40 of their diameter)"},
        {"cutoff", "LENGTH",
         "places closer than this share a vertex (default: 0.4 of the largest edge)"},
        {"extension", "LENGTH",
         "how far the mesh reaches beyond the data (default: 0.3 of their diameter)"},
        {"vertices", "FILE.csv", "x and y of the vertices of your own mesh"},
        {"triangles", "FILE.csv", "its triangles, as three vertex numbers from 1"},
        {"exact", NULL, "give matern the dense covariance that exponential has, and no mesh"},
        {"knots", "N|FILE.csv", "a predictive process on N of the places, or on a file's x and y"},
        {"smoothness", "NU", "of matern with --exact or --knots: 0.5, 1 (default), 1.5 or 2.5"},
        {NULL}},
    .on_design = set_geometry};

static void set_integration(zic_spec *spec)
{
    static const char *const words[] = {"auto", "grid", "ccd", NULL};
    if (cli_has("integration") &&
        cli_choice("method", ZIC_CHOICE_METHOD, ZIC_METHOD_AUTO) != ZIC_METHOD_INLA)
        cli_fail("--integration needs --method inla");
    CHECK(zic_spec_set_integration(spec, cli_word("integration", words, ZIC_INTEGRATION_AUTO),
                                   &error));
}

static void report_integration(const cli_result *result)
{
    if (result->json == NULL || zic_fit_choice(result->fit, ZIC_CHOICE_METHOD) != ZIC_METHOD_INLA)
        return;
    json_object_set_new(
        result->json, "log_marginal_likelihood",
        cli_json_number(zic_fit_statistic(result->fit, ZIC_STATISTIC_LOG_MARGINAL)));
    json_object_set_new(
        result->json, "integration_points",
        json_integer((json_int_t)zic_fit_statistic(result->fit, ZIC_STATISTIC_INTEGRATION_POINTS)));
}

const cli_group inla_group = {
    "INLA",
    (const cli_option[]){
        {"integration", "RULE",
         "over the hyperparameters: grid, ccd or auto (default: the grid where it is cheap)"},
        {NULL}},
    .on_spec = set_integration, .on_result = report_integration};
