#include "terms/areas/areas.h"

#include "base/json.h"
#include "data/levels.h"
#include "geometry/geometry.h"

static const zi_area_kind *kind_of(const zi_term *term)
{
    return (const zi_area_kind *)term->kind->field;
}

static zic_status read_areas(zi_frame *frame, const zi_node *const *arguments,
                             zi_latent_factor *factor)
{
    const zi_value *value;
    ZI_CHECK(zi_frame_value(frame, arguments[0], ZI_ROLE_LATENT, true, &value));
    factor->levels = value->levels;
    return ZIC_OK;
}

const zi_term_syntax zi_area_syntax = {{"area"}, 1, .read = read_areas};

/* Areas without rows stay in the field, but may be a sign of names that do not match. */
static zic_status remark_on_empty_areas(zi_term *term, zi_pool *pool, const zi_graph *graph,
                                        const zi_levels *levels, zic_error **error)
{
    int32_t *found = ZI_NEW(pool, int32_t, graph->pattern.size), empty = 0, example = 0;
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_levels_match(levels, &(zi_levels){levels->name, graph->pattern.size, graph->labels},
                             found, error));
    for (int32_t j = graph->pattern.size - 1; j >= 0; j--)
        if (found[j] < 0) {
            empty++;
            example = j;
        }
    if (empty > 0)
        term->remark = zi_pool_format(pool, "no rows in %d of the graph's %d areas, such as \"%s\"",
                                      empty, graph->pattern.size, graph->labels[example]);
    return ZIC_OK;
}

zic_status zi_areas_create(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                           const zic_design *design, zic_error **error)
{
    if (design->geometry == NULL || design->geometry->graph.pattern.size == 0)
        return ZI_FAIL(error, ZIC_ERROR_ARGUMENT,
                       "%s needs a graph of the areas: give one with the option `graph`",
                       term->label);
    zi_graph graph = zi_graph_copy(pool, &design->geometry->graph);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    if (graph.component_count == graph.pattern.size)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "the graph of %s has no edges", term->label);
    ZI_CHECK(remark_on_empty_areas(term, pool, &graph, &statement->factors[0].levels, error));
    return kind_of(term)->build(term, pool, statement->effects[0].part, graph, error);
}

zic_status zi_areas_load(zi_term *term, zi_pool *pool, const json_t *saved, zic_error **error)
{
    int32_t part;
    zi_graph graph;
    ZI_CHECK(zi_field_load_part(saved, &part, error));
    ZI_CHECK(zi_graph_load(&graph, pool, saved, error));
    ZI_CHECK(kind_of(term)->build(term, pool, part, graph, error));
    /* Format 1 kept the errors of each layer, and not those of their sum. */
    term->combined &= json_is_true(json_object_get(saved, "combined"));
    return ZIC_OK;
}

json_t *zi_areas_save(const zi_term *term)
{
    json_t *saved = zi_graph_save(term->data);
    zi_json_set(&saved, "combined", json_boolean(term->combined));
    return zi_field_save(term, saved);
}

void zi_areas_describe(const zi_term *term, int32_t effect, zi_pool *pool, const char **level,
                       const char **name, int32_t *part)
{
    const zi_graph *graph = term->data;
    *level = graph->labels[effect % graph->pattern.size];
    bool is_whole = term->combined || term->pattern.size == graph->pattern.size;
    *name = effect >= graph->pattern.size ? "unstructured" : is_whole ? "field" : "structured";
    *part = zi_field_part(term);
}

static zic_status refuse_area(const zi_graph *graph, const zi_levels *levels, const int32_t *area,
                              int64_t row, const char *label, zic_error **error)
{
    bool none_known = levels->count > 1;
    for (int64_t k = 0; k < levels->count; k++)
        none_known &= area[k] < 0;
    if (none_known)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "no area of `%s`, such as \"%s\", is in the graph, whose areas are like "
                       "\"%s\"; is that the right file, and the right column?",
                       levels->name, label, graph->labels[0]);
    return ZI_FAIL(error, ZIC_ERROR_DATA,
                   "row %lld: area \"%s\" of `%s` is not in the graph; list an island as an edge "
                   "from itself to itself",
                   (long long)row + 1, label, levels->name);
}

zic_status zi_areas_map(const zi_term *term, const zi_latent_statement *statement,
                        const zic_design *design, const double *hyper, bool all_new, zi_pool *pool,
                        zi_map *map, zic_error **error)
{
    const zi_graph *graph = term->data;
    const zi_levels *levels = &statement->factors[0].levels;
    int32_t areas = graph->pattern.size, layers = term->pattern.size / areas;
    int32_t *area = ZI_NEW(pool, int32_t, levels->count);
    zi_sites sites;
    ZI_CHECK(zi_sites_of_levels(&sites, pool, design, levels, layers, error));
    zi_levels known = {levels->name, areas, graph->labels};
    ZI_CHECK(zi_levels_match(&known, levels, area, error));
    for (int64_t i = 0; i < design->rows; i++)
        if (sites.of_row[i] >= 0 && area[sites.of_row[i]] < 0)
            return refuse_area(graph, levels, area, i, levels->labels[sites.of_row[i]], error);
    for (int64_t k = 0; k < levels->count; k++)
        for (int32_t layer = 0; layer < layers; layer++) {
            sites.index[k * layers + layer] = layer * areas + (area[k] < 0 ? 0 : area[k]);
            sites.weight[k * layers + layer] = 1;
        }
    return zi_sites_map(&sites, term, design->rows, hyper, all_new, pool, map, error);
}

double *zi_areas_laplacian(zi_pool *pool, const zi_graph *graph)
{
    double *values = ZI_NEW(pool, double, zi_pattern_entries(&graph->pattern));
    if (values == NULL)
        return NULL;
    zi_fill(values, -1, zi_pattern_entries(&graph->pattern));
    for (int32_t j = 0; j < graph->pattern.size; j++)
        values[graph->pattern.start[j]] = (double)zi_max(graph->degree[j], 1);
    return values;
}

zic_status zi_areas_intrinsic(zi_term *term, zi_pool *pool, const zi_graph *graph,
                              zi_intrinsic *intrinsic, zic_error **error)
{
    int32_t areas = graph->pattern.size, components = graph->component_count, count = 0;
    int32_t *next = ZI_NEW(pool, int32_t, components);
    int32_t *start = ZI_NEW(pool, int32_t, components + 1), *index = ZI_NEW(pool, int32_t, areas);
    double *ones = ZI_NEW(pool, double, areas), *structure = zi_areas_laplacian(pool, graph);
    zi_anchor *anchors = ZI_NEW(pool, zi_anchor, components);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_fill(ones, 1, areas);
    for (int32_t j = 0; j < areas; j++)
        next[graph->component[j]] += graph->degree[j] > 0;
    for (int32_t c = 0; c < components; c++)
        if (next[c] > 0) {
            start[count + 1] = start[count] + next[c];
            next[c] = start[count++];
        }
    for (int32_t j = 0; j < areas; j++)
        if (graph->degree[j] > 0)
            index[next[graph->component[j]]++] = j;
    for (int32_t c = 0; c < count; c++)
        anchors[c] = (zi_anchor){index[start[c]], 1.0 / graph->degree[index[start[c]]]};
    term->constraints = (zi_constraints){count, start, index, ones, anchors};
    return zi_intrinsic_init(intrinsic, pool, term->label, &graph->pattern, structure,
                             &term->constraints, graph->component, components, error);
}
