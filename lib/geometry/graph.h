/* The inside of a graph. */
#pragma once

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
