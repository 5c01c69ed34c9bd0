/* Both triangles of a symmetric pattern, for walking its graph. */
#pragma once

#include "linalg/sparse.h"

/* Node j has the neighbours other[k], itself among them, for k from start[j] to start[j + 1].
 * entry[k] is that pair's entry in the pattern. */
typedef struct {
    int64_t *start;
    int32_t *other, *entry;
} zi_adjacency;

/* The caller checks the pool. */
zi_adjacency zi_adjacency_of(zi_pool *pool, const zi_pattern *pattern);
