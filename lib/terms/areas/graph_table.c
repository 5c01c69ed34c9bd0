/* Gives a design its graph from a table, whose outlines are named as the design's areas are. */
#include "geometry/outlines.h"
#include "terms/areas/areas.h"

const zi_levels *zi_statement_areas(const zi_latent_statement *statement)
{
    const zi_latent_factor *factor = statement->factors;
    return zi_term_kind_find(factor->kind)->syntax == &zi_area_syntax ? &factor->levels : NULL;
}

zic_status zic_design_set_graph_from_table(zic_design *design, const zic_table *table,
                                           const char *id, zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(table);
    const zi_levels *areas = NULL;
    for (int64_t s = 0; areas == NULL && s < design->latent_count; s++)
        areas = zi_statement_areas(&design->latent[s]);
    bool outlines = zi_outline_column(table) != NULL;
    ZI_REQUIRE(outlines || id == NULL,
               "the option `area-id` names a column of outlines, but the graph has none");
    zic_graph *graph = NULL;
    ZI_CHECK(outlines ? zi_graph_from_outlines(table, id, areas, &graph, error)
                      : zic_graph_from_table(table, &graph, error));
    zic_status status = zic_design_set_graph(design, graph, error);
    zic_graph_free(graph);
    return status;
}
