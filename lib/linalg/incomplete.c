#include "linalg/incomplete.h"

#include <math.h>

/* The shares of the diagonal that are tried in turn (Manteuffel 1980). */
static const double shifts[] = {0, 0.01, 0.05, 0.25, 1};

zic_status zi_incomplete_init(zi_incomplete *self, zi_pool *pool, const zi_pattern *pattern,
                              const int32_t *order, zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    int32_t n = pattern->size, entries = zi_pattern_entries(pattern);
    *self = (zi_incomplete){.order = order,
                            .place = ZI_NEW_RAW(pool, int32_t, entries),
                            .scale = ZI_NEW_RAW(pool, double, n),
                            .b = ZI_NEW_RAW(pool, double, entries),
                            .l = ZI_NEW_RAW(pool, double, entries),
                            .marks = ZI_NEW(pool, int32_t, n)};
    int32_t *rank = ZI_NEW_RAW(&scratch, int32_t, n);
    int32_t *first = ZI_NEW_RAW(&scratch, int32_t, entries);
    int32_t *second = ZI_NEW_RAW(&scratch, int32_t, entries);
    pool->failed |= scratch.failed;
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    for (int32_t k = 0; k < n; k++)
        rank[order[k]] = k;
    for (int32_t j = 0; j < n; j++)
        for (int32_t e = pattern->start[j]; e < pattern->start[j + 1]; e++) {
            first[e] = rank[j];
            second[e] = rank[pattern->row[e]];
        }
    ZI_TRY(
        zi_pattern_from_pairs(&self->pattern, pool, n, entries, first, second, self->place, error));
out:
    zi_pool_free(&scratch);
    return status;
}

/* Each row below column i's diagonal is marked with its entry. As entries grow with the column, a
 * mark is column i's exactly if it lies among that column's entries, and none need be cleared. */
static void mark(const zi_incomplete *self, int32_t i)
{
    for (int32_t e = self->pattern.start[i] + 1; e < self->pattern.start[i + 1]; e++)
        self->marks[self->pattern.row[e]] = e;
}

static bool is_in_column(const zi_pattern *pattern, int32_t i, int32_t entry)
{
    return entry > pattern->start[i] && entry < pattern->start[i + 1];
}

/* Leaves each column of `l` as it is when its turn comes, and the pivots' inverse roots in `scale`.
 */
static bool eliminate(zi_incomplete *self, double shift)
{
    const zi_pattern *a = &self->pattern;
    double *l = self->l;
    zi_copy(l, self->b, zi_pattern_entries(a));
    for (int32_t i = 0; i < a->size; i++) {
        double pivot = l[a->start[i]] += shift * self->b[a->start[i]];
        if (!(pivot > 0 && isfinite(pivot)))
            return false;
        self->scale[i] = 1 / sqrt(pivot);
        mark(self, i);
        double inverse = 1 / pivot;
        for (int32_t e = a->start[i] + 1; e < a->start[i + 1]; e++) {
            double multiple = l[e] * inverse;
            for (int32_t f = a->start[a->row[e]]; f < a->start[a->row[e] + 1]; f++)
                if (is_in_column(a, i, self->marks[a->row[f]]))
                    l[f] -= multiple * l[self->marks[a->row[f]]];
        }
    }
    return true;
}

double zi_incomplete_factorise(zi_incomplete *self, const double *values)
{
    const zi_pattern *a = &self->pattern;
    for (int32_t e = 0; e < zi_pattern_entries(a); e++)
        self->b[self->place[e]] = values[e];
    for (int k = 0; k < ZI_LENGTH(shifts); k++) {
        if (!eliminate(self, shifts[k]))
            continue;
        for (int32_t i = 0; i < a->size; i++)
            for (int32_t e = a->start[i]; e < a->start[i + 1]; e++) {
                double scale = self->scale[i] * self->scale[a->row[e]];
                self->b[e] *= scale;
                self->l[e] *= scale;
            }
        return shifts[k];
    }
    return NAN;
}

/* L' G = I gives row i of G from the later rows. */
void zi_incomplete_invert(const zi_incomplete *self, double *g, double *square)
{
    const zi_pattern *a = &self->pattern;
    for (int32_t i = a->size; i-- > 0;) {
        int32_t first = a->start[i], end = a->start[i + 1];
        mark(self, i);
        zi_fill(g + first, 0, end - first);
        g[first] = square[first] = 1;
        for (int32_t e = first + 1; e < end; e++)
            for (int32_t f = a->start[a->row[e]]; f < a->start[a->row[e] + 1]; f++)
                if (is_in_column(a, i, self->marks[a->row[f]]))
                    g[self->marks[a->row[f]]] -= self->l[e] * g[f];
        for (int32_t e = first + 1; e < end; e++) {
            double sum = 0;
            for (int32_t f = a->start[a->row[e]]; f < a->start[a->row[e] + 1]; f++)
                if (is_in_column(a, i, self->marks[a->row[f]]))
                    sum += g[self->marks[a->row[f]]] * g[f];
            square[e] = sum;
            square[first] += g[e] * g[e];
        }
    }
}
