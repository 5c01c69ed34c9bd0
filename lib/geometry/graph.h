/* The inside of a graph. */
#pragma once

#include "data/design.h"
#include "linalg/sparse.h"

#include <jansson.h>
#include <zicount/geometry.h>

typedef struct {
    const char *const *labels;
    zi_pattern pattern; /* its size is the number of areas, and its off-diagonal the edges */
    int32_t *degree;
    int32_t *component, component_count; /* numbered in the order of their first areas */
} zi_graph;

struct zic_graph {
    zi_pool pool;
    zi_graph graph;
};

/* The caller checks the pool. */
zi_graph zi_graph_copy(zi_pool *pool, const zi_graph *graph);

/* NULL if memory ran out. */
json_t *zi_graph_save(const zi_graph *graph);
zic_status zi_graph_load(zi_graph *graph, zi_pool *pool, const json_t *saved, zic_error **error);

/* The graph of all the areas of two columns, with an edge in each row whose weight is not 0.
 * `weights` may be NULL. */
zic_status zi_graph_from_ends(int64_t edges, const zi_levels *from, const zi_levels *ends,
                              const double *weights, zic_graph **graph, zic_error **error);
