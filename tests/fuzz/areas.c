/* Any file of areas gives an error, or a table whose graph and vertices do the same or are sound.
 */
#include "fuzz.h"

#include <math.h>
#include <zicount/geometry.h>

static void use_table(const zic_table *table)
{
    zic_error *error = NULL;
    zic_graph *graph = NULL;
    zic_result *vertices = NULL;
    if (accepted(zic_graph_from_table(table, &graph, &error), &error))
        REQUIRE(zic_graph_component_count(graph) >= 1 &&
                zic_graph_component_count(graph) <= zic_graph_area_count(graph));
    if (accepted(zic_table_outlines(table, &vertices, &error), &error)) {
        const double *x = zic_result_numbers(vertices, zic_result_find(vertices, "x"));
        REQUIRE(zic_result_row_count(vertices) > 0);
        for (int64_t v = 0; v < zic_result_row_count(vertices); v++)
            REQUIRE(isfinite(x[v]));
    }
    zic_result_free(vertices);
    zic_graph_free(graph);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    memory_file file = as_file(data, size);
    zic_error *error = NULL;
    zic_table *table = NULL;
    /* What is no such file may be CSV with a column of WKT. */
    if (accepted(zic_table_read_areas(file.path, &table, &error), &error) && table == NULL)
        accepted(zic_table_read_csv(file.path, NULL, &table, &error), &error);
    if (table)
        use_table(table);
    zic_table_free(table);
    close(file.descriptor);
    return 0;
}
