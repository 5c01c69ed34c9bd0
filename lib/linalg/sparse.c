#include "linalg/sparse.h"

/* The pairs, then the diagonal. */
typedef struct {
    int64_t count;
    const int32_t *first, *second;
} pairs;

static int32_t end_of(const pairs *self, int64_t k, bool larger)
{
    if (k >= self->count)
        return (int32_t)(k - self->count);
    return (self->first[k] > self->second[k]) == larger ? self->first[k] : self->second[k];
}

/* A stable counting sort of the valid pairs by one end. Returns their number. */
static int32_t sort_pairs(const pairs *self, int64_t size, bool larger, const int32_t *from,
                          int64_t count, int32_t *next, int32_t *sorted)
{
    memset(next, 0, (size_t)(size + 1) * sizeof *next);
    for (int32_t k = 0; k < count; k++)
        if (from || end_of(self, k, false) >= 0)
            next[end_of(self, from ? from[k] : k, larger) + 1]++;
    for (int64_t j = 0; j < size; j++)
        next[j + 1] += next[j];
    for (int32_t k = 0; k < count; k++)
        if (from || end_of(self, k, false) >= 0)
            sorted[next[end_of(self, from ? from[k] : k, larger)]++] = from ? from[k] : k;
    return next[size];
}

zic_status zi_pattern_from_pairs(zi_pattern *pattern, zi_pool *pool, int64_t size, int64_t count,
                                 const int32_t *first, const int32_t *second, int32_t *places,
                                 zic_error **error)
{
    if (size + count >= INT32_MAX)
        return ZI_FAIL(error, ZIC_ERROR_MEMORY,
                       "the latent effects' precision matrix has too many entries");
    zic_status status;
    zi_pool scratch = {0};
    pairs self = {count, first, second};
    int32_t *by_row = ZI_NEW_RAW(&scratch, int32_t, size + count);
    int32_t *sorted = ZI_NEW_RAW(&scratch, int32_t, size + count);
    int32_t *start = ZI_NEW(pool, int32_t, size + 1);
    pool->failed |= scratch.failed;
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    int32_t valid = sort_pairs(&self, size, true, NULL, size + count, start, by_row);
    sort_pairs(&self, size, false, by_row, valid, start, sorted);
    for (int64_t k = 0; places && k < count; k++)
        places[k] = -1;
    int32_t *rows = by_row, entries = 0, column = -1;
    for (int32_t k = 0; k < valid; k++) {
        int32_t row = end_of(&self, sorted[k], true);
        bool opens = end_of(&self, sorted[k], false) != column;
        if (opens)
            start[++column] = entries;
        if (opens || rows[entries - 1] != row)
            rows[entries++] = row;
        if (places && sorted[k] < count)
            places[sorted[k]] = entries - 1;
    }
    start[size] = entries;
    *pattern = (zi_pattern){(int32_t)size, start, zi_pool_copy(pool, rows, entries, sizeof *rows)};
    status = ZI_POOL_STATUS(pool, error);
out:
    zi_pool_free(&scratch);
    return status;
}

int32_t zi_pattern_find(const zi_pattern *pattern, int32_t i, int32_t j)
{
    int32_t column = i < j ? i : j, row = i < j ? j : i, end = pattern->start[column + 1];
    int32_t place = zi_first_at_least(pattern->row, pattern->start[column], end, row);
    return place < end && pattern->row[place] == row ? place : -1;
}

void zi_sparse_multiply(const zi_pattern *pattern, const double *a, double alpha, const double *x,
                        double *y)
{
    if (zi_pattern_entries(pattern) == pattern->size) {
        for (int32_t j = 0; j < pattern->size; j++)
            y[j] += alpha * (a[j] * x[j]);
        return;
    }
    for (int32_t j = 0; j < pattern->size; j++) {
        double sum = a[pattern->start[j]] * x[j], scaled = alpha * x[j];
        for (int32_t e = pattern->start[j] + 1; e < pattern->start[j + 1]; e++) {
            sum += a[e] * x[pattern->row[e]];
            y[pattern->row[e]] += a[e] * scaled;
        }
        y[j] += alpha * sum;
    }
}

double zi_sparse_form(const zi_pattern *pattern, const double *a, const double *x, const double *y)
{
    double total = 0;
    if (zi_pattern_entries(pattern) == pattern->size) {
        double odd = 0;
        for (int32_t j = pattern->size % 2; j < pattern->size; j += 2) {
            total += a[j] * x[j] * y[j];
            odd += a[j + 1] * x[j + 1] * y[j + 1];
        }
        return total + odd + (pattern->size % 2 ? a[0] * x[0] * y[0] : 0);
    }
    for (int32_t j = 0; j < pattern->size; j++) {
        double sum = a[pattern->start[j]] * x[j] * y[j];
        for (int32_t e = pattern->start[j] + 1; e < pattern->start[j + 1]; e++)
            sum += a[e] * (x[pattern->row[e]] * y[j] + x[j] * y[pattern->row[e]]);
        total += sum;
    }
    return total;
}
