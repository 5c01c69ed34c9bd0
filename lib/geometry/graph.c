#include "geometry/graph.h"

#include "data/levels.h"
#include "data/table.h"
#include "geometry/saved.h"

enum {
    MOST_AREAS = 1 << 26,
    MOST_EDGES = 1 << 29
};

static int32_t find_root(int32_t *parent, int32_t area)
{
    while (parent[area] != area)
        area = parent[area] = parent[parent[area]];
    return area;
}

/* Completes a graph whose labels are set. An edge with a negative end is skipped. */
static zic_status connect(zi_graph *graph, zi_pool *pool, int64_t areas, int64_t edges,
                          const int32_t *from, const int32_t *to, zic_error **error)
{
    if (areas == 0)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "the graph has no areas");
    ZI_CHECK(zi_pattern_from_pairs(&graph->pattern, pool, areas, edges, from, to, NULL, error));
    int32_t *parent = ZI_NEW(pool, int32_t, areas);
    graph->degree = ZI_NEW(pool, int32_t, areas);
    graph->component = ZI_NEW(pool, int32_t, areas);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int32_t j = 0; j < areas; j++)
        parent[j] = j;
    for (int32_t j = 0; j < areas; j++)
        for (int32_t k = graph->pattern.start[j] + 1; k < graph->pattern.start[j + 1]; k++) {
            int32_t i = graph->pattern.row[k], a = find_root(parent, i), b = find_root(parent, j);
            parent[zi_max(a, b)] = (int32_t)zi_min(a, b);
            graph->degree[i]++;
            graph->degree[j]++;
        }
    graph->component_count = 0;
    for (int32_t j = 0; j < areas; j++)
        graph->component[j] =
            parent[j] == j ? graph->component_count++ : graph->component[find_root(parent, j)];
    return ZIC_OK;
}

zi_graph zi_graph_copy(zi_pool *pool, const zi_graph *graph)
{
    int32_t areas = graph->pattern.size;
    const char **labels = ZI_NEW(pool, const char *, areas);
    for (int32_t j = 0; j < areas && !pool->failed; j++)
        labels[j] = zi_pool_string(pool, graph->labels[j]);
    size_t size = sizeof(int32_t);
    return (zi_graph){
        labels,
        {areas, zi_pool_copy(pool, graph->pattern.start, areas + 1, size),
         zi_pool_copy(pool, graph->pattern.row, zi_pattern_entries(&graph->pattern), size)},
        zi_pool_copy(pool, graph->degree, areas, size),
        zi_pool_copy(pool, graph->component, areas, size),
        graph->component_count};
}

json_t *zi_graph_save(const zi_graph *graph)
{
    const zi_pattern *pattern = &graph->pattern;
    zi_pool pool = {0};
    int32_t entries = zi_pattern_entries(pattern), *column = ZI_NEW(&pool, int32_t, entries);
    if (column == NULL)
        return NULL;
    for (int32_t j = 0; j < pattern->size; j++)
        for (int32_t k = pattern->start[j]; k < pattern->start[j + 1]; k++)
            column[k] = j;
    json_t *saved =
        json_pack("{s:i, s:o, s:o, s:o}", "areas", pattern->size, "labels",
                  zi_json_strings(graph->labels, pattern->size), "from",
                  zi_json_indices(column, entries), "to", zi_json_indices(pattern->row, entries));
    zi_pool_free(&pool);
    return saved;
}

zic_status zi_graph_load(zi_graph *graph, zi_pool *pool, const json_t *saved, zic_error **error)
{
    zi_json_reader reader = {pool, error};
    int64_t areas = zi_json_read_integer(&reader, saved, "areas", 1, MOST_AREAS), edges, ends;
    graph->labels = zi_json_read_strings(&reader, saved, "labels", areas);
    const int32_t *from = zi_json_read_indices(&reader, saved, "from", areas, &edges);
    const int32_t *to = zi_json_read_indices(&reader, saved, "to", areas, &ends);
    if (!zi_json_expect(&reader, edges == ends, "to"))
        return reader.status;
    return connect(graph, pool, areas, edges, from, to, error);
}

/* Hands over a graph that was built in `scratch`, which is freed. */
static zic_status deliver(const zi_graph *built, zi_pool *scratch, zic_status status,
                          zic_graph **graph, zic_error **error)
{
    zic_graph *self = status == ZIC_OK ? zi_pool_new_handle(sizeof *self) : NULL;
    if (self)
        self->graph = zi_graph_copy(&self->pool, built);
    zi_pool_free(scratch);
    if (self && !self->pool.failed) {
        *graph = self;
        return ZIC_OK;
    }
    zic_graph_free(self);
    return status == ZIC_OK ? ZI_OUT_OF_MEMORY(error) : status;
}

zic_status zi_graph_from_ends(int64_t edges, const zi_levels *from, const zi_levels *ends,
                              const double *weights, zic_graph **graph, zic_error **error)
{
    if (edges > MOST_EDGES)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "a graph has at most %d edges", MOST_EDGES);
    zic_status status;
    zi_pool scratch = {0};
    zi_graph built = {0};
    zi_levels first = *from, second = *ends;
    const char **labels = ZI_NEW(&scratch, const char *, first.count + second.count);
    int32_t *area = ZI_NEW(&scratch, int32_t, second.count), *to = ZI_NEW(&scratch, int32_t, edges);
    ZI_TRY(ZI_POOL_STATUS(&scratch, error));
    ZI_TRY(zi_levels_match(&first, &second, area, error));
    int32_t areas = 0;
    for (; areas < first.count; areas++)
        labels[areas] = first.labels[areas];
    for (int64_t k = 0; k < second.count; k++)
        if (area[k] < 0) {
            labels[areas] = second.labels[k];
            area[k] = areas++;
        }
    for (int64_t e = 0; e < edges; e++)
        to[e] = second.codes[e] < 0 || (weights && weights[e] == 0) ? -1 : area[second.codes[e]];
    built.labels = labels;
    ZI_TRY(connect(&built, &scratch, areas, edges, first.codes, to, error));
out:
    return deliver(&built, &scratch, status, graph, error);
}

zic_status zic_graph_new(int64_t edges, const char *const *from, const char *const *to,
                         zic_graph **graph, zic_error **error)
{
    ZI_REQUIRE_POINTER(graph);
    *graph = NULL;
    ZI_REQUIRE_POINTER(from);
    ZI_REQUIRE_POINTER(to);
    zic_status status;
    zic_table *table = NULL;
    ZI_TRY(zic_table_new(edges, &table, error));
    ZI_TRY(zic_table_add_text(table, "from", from, edges, error));
    ZI_TRY(zic_table_add_text(table, "to", to, edges, error));
    status = zi_graph_from_ends(edges, &table->columns[0].levels, &table->columns[1].levels, NULL,
                                graph, error);
out:
    zic_table_free(table);
    return status;
}

zic_status zic_graph_from_indices(int64_t areas, int64_t edges, const int32_t *from,
                                  const int32_t *to, zic_graph **graph, zic_error **error)
{
    ZI_REQUIRE_POINTER(graph);
    *graph = NULL;
    ZI_REQUIRE(areas >= 1 && areas <= MOST_AREAS && edges >= 0 && edges <= MOST_EDGES,
               "a graph has from 1 to %d areas and at most %d edges", MOST_AREAS, MOST_EDGES);
    ZI_REQUIRE(edges == 0 || (from != NULL && to != NULL), "`from` or `to` is NULL");
    for (int64_t e = 0; e < edges; e++)
        ZI_REQUIRE(zi_min(from[e], to[e]) >= 0 && zi_max(from[e], to[e]) < areas,
                   "edge %lld joins %d and %d, but the areas are 0 to %lld", (long long)e + 1,
                   from[e], to[e], (long long)areas - 1);
    zic_status status;
    zi_pool scratch = {0};
    const char **labels = ZI_NEW(&scratch, const char *, areas);
    for (int64_t j = 0; j < areas && !scratch.failed; j++)
        labels[j] = zi_pool_format(&scratch, "%lld", (long long)j);
    zi_graph built = {labels};
    ZI_TRY(ZI_POOL_STATUS(&scratch, error));
    ZI_TRY(connect(&built, &scratch, areas, edges, from, to, error));
out:
    return deliver(&built, &scratch, status, graph, error);
}

void zic_graph_free(zic_graph *graph)
{
    if (graph)
        zi_pool_free(&graph->pool);
}

int64_t zic_graph_area_count(const zic_graph *graph)
{
    return graph ? graph->graph.pattern.size : -1;
}

int64_t zic_graph_edge_count(const zic_graph *graph)
{
    return graph ? zi_pattern_entries(&graph->graph.pattern) - graph->graph.pattern.size : -1;
}

int64_t zic_graph_component_count(const zic_graph *graph)
{
    return graph ? graph->graph.component_count : -1;
}
