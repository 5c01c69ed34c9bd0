/* Sparse symmetric matrices and linear constraints. */
#pragma once

#include "base/pool.h"

/* The lower triangle, by columns. Column j has the entries from start[j] to start[j + 1], in
 * ascending rows, and the first is always its diagonal. Values are kept apart, in that order. */
typedef struct {
    int32_t size;
    const int32_t *start, *row;
} zi_pattern;

static inline int32_t zi_pattern_entries(const zi_pattern *pattern)
{
    return pattern->start[pattern->size];
}

/* The first place from `first` to `end` of an ascending list that holds `target` or more. */
static inline int32_t zi_first_at_least(const int32_t *list, int32_t first, int32_t end,
                                        int32_t target)
{
    /* Walks along two lists mostly want the very next place. */
    if (first < end && list[first] >= target)
        return first;
    while (first < end) {
        int32_t middle = first + (end - first) / 2;
        if (list[middle] < target)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* The pattern of the diagonal and `count` pairs, which may repeat and lie in either triangle.
 * `places`, if not NULL, receives each pair's entry, or -1 where an index is negative. */
zic_status zi_pattern_from_pairs(zi_pattern *pattern, zi_pool *pool, int64_t size, int64_t count,
                                 const int32_t *first, const int32_t *second, int32_t *places,
                                 zic_error **error);

/* The entry (i, j) or (j, i); -1 if there is none. */
int32_t zi_pattern_find(const zi_pattern *pattern, int32_t i, int32_t j);

/* y += alpha A x. */
void zi_sparse_multiply(const zi_pattern *pattern, const double *a, double alpha, const double *x,
                        double *y);

/* x' A y. */
double zi_sparse_form(const zi_pattern *pattern, const double *a, const double *x, const double *y);

/* A precision may be singular in the directions that its constraints rule out. Adding `share` of
 * the diagonal entry of one effect for each constraint makes it definite, and a factor then removes
 * that addition exactly. Rounding is least if it adds about 1 over the effect's variance. */
typedef struct {
    int32_t effect;
    double share;
} zi_anchor;

/* C u = 0, for independent rows of any scale. Row k has the entries from start[k] to start[k + 1].
 */
typedef struct {
    int32_t count;
    const int32_t *start, *index;
    const double *value;
    const zi_anchor *anchors; /* one for each row; NULL if the precision needs none */
} zi_constraints;
