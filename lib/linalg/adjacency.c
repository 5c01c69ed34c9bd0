#include "linalg/adjacency.h"

static void prepend(zi_adjacency *self, int32_t node, int32_t other, int32_t entry)
{
    int64_t at = --self->start[node];
    self->other[at] = other;
    self->entry[at] = entry;
}

zi_adjacency zi_adjacency_of(zi_pool *pool, const zi_pattern *pattern)
{
    int64_t count = 2 * (int64_t)zi_pattern_entries(pattern) - pattern->size;
    zi_adjacency self = {ZI_NEW(pool, int64_t, pattern->size + 1), ZI_NEW_RAW(pool, int32_t, count),
                         ZI_NEW_RAW(pool, int32_t, count)};
    if (pool->failed)
        return self;
    for (int32_t j = 0; j < pattern->size; j++)
        for (int32_t k = pattern->start[j]; k < pattern->start[j + 1]; k++) {
            self.start[j]++;
            self.start[pattern->row[k]] += pattern->row[k] != j;
        }
    for (int32_t j = 0; j < pattern->size; j++)
        self.start[j + 1] += self.start[j];
    for (int32_t j = 0; j < pattern->size; j++)
        for (int32_t k = pattern->start[j]; k < pattern->start[j + 1]; k++) {
            prepend(&self, j, pattern->row[k], k);
            if (pattern->row[k] != j)
                prepend(&self, pattern->row[k], j, k);
        }
    return self;
}
