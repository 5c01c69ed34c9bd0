#include "uses.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static const char two_squares[] =
    "{\"type\": \"FeatureCollection\", \"features\": ["
    "{\"type\": \"Feature\", \"properties\": {\"name\": \"west\"}, \"geometry\": {\"type\": "
    "\"Polygon\", \"coordinates\": [[[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]]}},"
    "{\"type\": \"Feature\", \"properties\": {\"name\": \"east\", \"code\": 2}, \"geometry\": "
    "{\"type\": \"Polygon\", \"coordinates\": [[[1, 0], [2, 0], [2, 1], [1, 1], [1, 0]]]}}]}";

static zic_status read_areas(const char *text, zic_table **table, zic_error **error)
{
    char path[40];
    int file = memfd_create("areas", 0);
    assert_true(file >= 0 && write(file, text, strlen(text)) == (ssize_t)strlen(text));
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    zic_status status = zic_table_read_areas(path, table, error);
    close(file);
    return status;
}

USE(use_areas)
{
    zic_status status;
    zic_table *outlines = NULL, *edges = NULL;
    zic_graph *graph = NULL;
    zic_result *vertices = NULL;
    ZI_TRY(read_areas("2\n1 1 2\n2 1 1\n", &edges, error));
    ZI_TRY(read_areas(two_squares, &outlines, error));
    ZI_TRY(zic_graph_from_table(outlines, &graph, error));
    assert_int_equal(zic_graph_edge_count(graph), 1);
    ZI_TRY(zic_table_outlines(outlines, &vertices, error));
    DIGEST_TEXT(zic_result_format, vertices, ZIC_FORMAT_CSV);
out:
    zic_result_free(vertices);
    zic_graph_free(graph);
    zic_table_free(outlines);
    zic_table_free(edges);
    return status;
}

USE(use_grid)
{
    zic_status status;
    zic_table *boundary = NULL;
    zic_result *grid = NULL;
    ZI_TRY(read_areas(two_squares, &boundary, error));
    ZI_TRY(zic_fit_field_grid(given->fit, 0, NAN, boundary, 4, &grid, error));
    DIGEST_TEXT(zic_result_format, grid, ZIC_FORMAT_CSV);
out:
    zic_result_free(grid);
    zic_table_free(boundary);
    return status;
}

USE(use_risks)
{
    zic_status status;
    zic_prediction *prediction = NULL;
    zic_result *risks = NULL;
    ZI_TRY(zic_prediction_new(given->fit, given->design, spec, &prediction, error));
    ZI_TRY(zic_prediction_risks(prediction, "t", 0, 0, &risks, error));
    DIGEST_TEXT(zic_result_format, risks, ZIC_FORMAT_CSV);
out:
    zic_result_free(risks);
    zic_prediction_free(prediction);
    return status;
}
