#include "linalg/ldl.h"

#include <stdlib.h>

enum {
    /* Fewer full columns than this do not repay their copy into the square. */
    FEWEST_FULL = 24,
    /* The updates in the square that take as long as one of a listed target. */
    FULL_UPDATES_PER_TARGET = 8
};

/* Row i of L has the columns on the paths from A's entries in that row up the elimination tree.
 * Counts each column's entries in `next` or, once `row` exists, stores them from there on. */
static void trace_rows(zi_ldl *self, const zi_pattern *mirrored, int32_t *parent, int32_t *seen,
                       int32_t *next)
{
    int32_t last = self->size - 1;
    for (int32_t i = 0; i <= last; i++) {
        parent[i] = -1;
        seen[i] = i;
        for (int32_t e = mirrored->start[last - i] + 1; e < mirrored->start[last - i + 1]; e++)
            for (int32_t j = last - mirrored->row[e]; seen[j] != i; j = parent[j]) {
                seen[j] = i;
                parent[j] = parent[j] < 0 ? i : parent[j];
                if (self->row)
                    self->row[next[j]] = i;
                next[j]++;
            }
    }
}

static void count_updates(zi_ldl *self)
{
    int32_t n = self->size, full = 0;
    while (full < zi_min(n, ZI_BLOCK) && self->start[n - full] - self->start[n - full - 1] == full)
        full++;
    self->first_full = full < FEWEST_FULL ? n : n - full;
    int64_t counts[2] = {0};
    for (int32_t j = 0; j < n; j++) {
        int64_t below = self->start[j + 1] - self->start[j];
        counts[j >= self->first_full] += below * (below - 1) / 2;
    }
    self->target_count = counts[0];
    self->updates = counts[0] + counts[1] / FULL_UPDATES_PER_TARGET;
}

static zic_status find_fill(zi_ldl *self, zi_pool *pool, zi_pool *scratch,
                            const zi_pattern *pattern, zic_error **error)
{
    int32_t n = self->size, count = zi_pattern_entries(pattern);
    int32_t *first = ZI_NEW(scratch, int32_t, count), *second = ZI_NEW(scratch, int32_t, count);
    int32_t *parent = ZI_NEW(scratch, int32_t, n), *seen = ZI_NEW(scratch, int32_t, n);
    int32_t *next = ZI_NEW(scratch, int32_t, n);
    ZI_CHECK(ZI_POOL_STATUS(scratch, error));
    /* With the indices reversed, a pattern's columns are the rows. */
    for (int32_t j = 0; j < n; j++)
        for (int32_t e = pattern->start[j]; e < pattern->start[j + 1]; e++) {
            first[e] = n - 1 - self->place[j];
            second[e] = n - 1 - self->place[pattern->row[e]];
        }
    zi_pattern mirrored;
    ZI_CHECK(zi_pattern_from_pairs(&mirrored, scratch, n, count, first, second, NULL, error));
    self->row = NULL;
    trace_rows(self, &mirrored, parent, seen, next);
    self->start[0] = self->padded;
    for (int32_t j = 0; j < n; j++) {
        if (__builtin_add_overflow(self->start[j], next[j], &self->start[j + 1]))
            return ZI_FAIL(error, ZIC_ERROR_MEMORY, "the latent terms' factor is too large");
        next[j] = self->start[j];
    }
    count_updates(self);
    self->entries = self->start[n];
    self->row = ZI_NEW(pool, int32_t, self->entries);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    trace_rows(self, &mirrored, parent, seen, next);
    return ZIC_OK;
}

typedef struct {
    int32_t height, strand, place;
} column_key;

static int compare_keys(const void *first, const void *second)
{
    const column_key *a = first, *b = second;
    return a->height != b->height   ? a->height - b->height
           : a->strand != b->strand ? a->strand - b->strand
                                    : a->place - b->place;
}

/* Any order with children before parents has the same fill. In a postorder, neighbouring columns
 * update the same entries and wait for each other; by height, and far apart, they overlap. */
static zic_status interleave(zi_ldl *self, zi_pool *scratch, zic_error **error)
{
    enum {
        STRANDS = 127
    };
    int32_t n = self->size, *moved = ZI_NEW(scratch, int32_t, n);
    column_key *keys = ZI_NEW(scratch, column_key, n);
    ZI_CHECK(ZI_POOL_STATUS(scratch, error));
    for (int32_t j = 0; j < n; j++) {
        keys[j] = (column_key){keys[j].height, j % STRANDS, j};
        if (self->start[j] < self->start[j + 1]) {
            column_key *parent = &keys[self->row[self->start[j]]];
            parent->height = (int32_t)zi_max(parent->height, keys[j].height + 1);
        }
    }
    qsort(keys, (size_t)n, sizeof *keys, compare_keys);
    for (int32_t j = 0; j < n; j++)
        moved[keys[j].place] = j;
    for (int32_t i = 0; i < n; i++)
        self->place[i] = moved[self->place[i]];
    return ZIC_OK;
}

static zic_status analyse(zi_ldl *self, zi_pool *pool, const zi_pattern *pattern,
                          int64_t most_updates, zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    ZI_TRY(find_fill(self, pool, &scratch, pattern, error));
    if (self->updates > most_updates)
        goto out;
    ZI_TRY(interleave(self, &scratch, error));
    ZI_TRY(find_fill(self, pool, &scratch, pattern, error));
out:
    zi_pool_free(&scratch);
    return status;
}

/* The entry from `entry` on, in its column, that lies in row i. */
static int32_t seek(const zi_ldl *self, int32_t entry, int32_t i)
{
    while (self->row[entry] != i)
        entry++;
    return entry;
}

zic_status zi_ldl_init(zi_ldl *ldl, zi_pool *pool, const zi_pattern *pattern, const int32_t *order,
                       int64_t most_updates, const zi_column_ops *ops, zic_error **error)
{
    int32_t n = pattern->size;
    *ldl = (zi_ldl){.size = n,
                    .padded = zi_padded(n),
                    .place = ZI_NEW(pool, int32_t, n),
                    .start = ZI_NEW(pool, int32_t, n + 1),
                    .ops = ops};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int32_t k = 0; k < n; k++)
        ldl->place[order[k]] = k;
    ZI_CHECK(analyse(ldl, pool, pattern, most_updates, error));
    if (ldl->updates > most_updates)
        return ZIC_OK;
    int32_t *target = ldl->targets = ZI_NEW(pool, int32_t, ldl->target_count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int32_t j = 0; j < ldl->first_full; j++)
        for (int32_t e = ldl->start[j]; e < ldl->start[j + 1]; e++)
            for (int32_t f = e + 1, entry = ldl->start[ldl->row[e]]; f < ldl->start[j + 1]; f++)
                *target++ = entry = seek(ldl, entry, ldl->row[f]);
    return ZIC_OK;
}

static int32_t find_entry(const zi_ldl *self, int32_t i, int32_t j)
{
    int32_t low = self->start[j], high = self->start[j + 1] - 1;
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (self->row[middle] < i)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void zi_ldl_locate(const zi_ldl *ldl, const zi_pattern *pattern, int64_t first, int32_t *entries)
{
    for (int32_t column = 0; column < pattern->size; column++)
        for (int32_t e = pattern->start[column]; e < pattern->start[column + 1]; e++) {
            int32_t i = ldl->place[first + pattern->row[e]], j = ldl->place[first + column];
            entries[e] = i == j ? i : i > j ? find_entry(ldl, i, j) : find_entry(ldl, j, i);
        }
}

zic_status zi_ldl_factorise_once(const zi_ldl *ldl, double *a, zi_team *team, zic_error **error)
{
    for (int32_t j = 0; j < ldl->size; j++) {
        ZI_CHECK(zi_team_poll(team, error));
        for (int32_t e = ldl->start[j], end = ldl->start[j + 1]; e < end; e++) {
            double l = a[e] / a[j];
            a[ldl->row[e]] -= l * a[e];
            for (int32_t f = e + 1, entry = ldl->start[ldl->row[e]]; f < end; f++) {
                entry = seek(ldl, entry, ldl->row[f]);
                a[entry++] -= l * a[f];
            }
            a[e] = l;
        }
    }
    return ZIC_OK;
}

/* Each column takes its updates from those before it. Vectors start at a multiple of the lanes, and
 * what they compute above the diagonal is not used. */
static void factorise_full(const zi_ldl *self, double *a, double *x, double *square)
{
    int m = self->size - self->first_full, padded = zi_padded(m);
    double *d = a + self->first_full, multiples[ZI_BLOCK];
    x += self->first_full;
    for (int j = 0; j < m; j++) {
        int top = j & -ZI_MAX_LANES;
        double *column = square + (int64_t)j * ZI_STRIDE, solved = x[j];
        double *packed = a + self->start[self->first_full + j];
        for (int64_t k = 0; k < j; k++) {
            multiples[k] = -square[k * ZI_STRIDE + j] * d[k];
            solved -= square[k * ZI_STRIDE + j] * x[k];
        }
        x[j] = solved;
        zi_fill(column + top, 0, padded - top);
        column[j] = d[j];
        zi_copy(column + j + 1, packed, m - j - 1);
        self->ops->combine(padded - top, j, square + top, multiples, column + top);
        d[j] = column[j];
        self->ops->rescale(padded - top, column + top, 0, 1 / d[j], column + top);
        zi_copy(packed, column + j + 1, m - j - 1);
    }
}

void zi_ldl_factorise(const zi_ldl *ldl, double *a, double *x, double *square)
{
    const int32_t *target = ldl->targets, *row = ldl->row, *start = ldl->start;
    for (int64_t j = 0, e = start[0], n = ldl->first_full; j < n; j++) {
        double inverse = 1 / a[j], solved = x[j];
        for (int64_t end = start[j + 1]; e < end; e++) {
            double value = a[e], l = value * inverse;
            a[e] = l;
            a[row[e]] -= l * value;
            x[row[e]] -= l * solved;
            for (int64_t f = e + 1; f < end; f++)
                a[*target++] -= l * a[f];
        }
    }
    factorise_full(ldl, a, x, square);
}

void zi_ldl_forward(const zi_ldl *ldl, const double *factor, double *x)
{
    const int32_t *row = ldl->row, *start = ldl->start;
    for (int64_t j = 0, e = start[0], n = ldl->size; j < n; j++) {
        double solved = x[j];
        for (int64_t end = start[j + 1]; e < end; e++)
            x[row[e]] -= factor[e] * solved;
    }
}

void zi_ldl_backward(const zi_ldl *ldl, const double *factor, double *x)
{
    const int32_t *row = ldl->row, *start = ldl->start;
    for (int64_t j = ldl->size - 1, e = ldl->entries - 1; j >= 0; j--) {
        double sum = x[j];
        for (int64_t first = start[j]; e >= first; e--)
            sum -= factor[e] * x[row[e]];
        x[j] = sum;
    }
}

void zi_ldl_subtract_outer(const zi_ldl *ldl, const double *left, const double *right, double *bar)
{
    const int32_t *row = ldl->row, *start = ldl->start;
    for (int64_t j = 0, e = start[0], n = ldl->size; j < n; j++) {
        double multiple = right[j];
        for (int64_t end = start[j + 1]; e < end; e++)
            bar[e] -= left[row[e]] * multiple;
    }
}

/* Column j, with l = a / d, took l l' d from the columns after it. If B holds their derivatives,
 * with the diagonal doubled, and s = B l, then
 *
 *     bar a = bar l / d - s,    bar A_jj = bar d - l' (bar l / d - s / 2).
 *
 * Among the full columns, the square holds B. */
static void reverse_full(const zi_ldl *self, const double *factor, const double *inverse_d,
                         zi_ldl_solves solves, double *bar, double *square)
{
    int first = self->first_full, m = self->size - first, padded = zi_padded(m);
    const double *u = solves.u + first;
    double *below = solves.bar_y + first;
    for (int64_t j = m - 1; j >= 0; j--) {
        int64_t top = j & -ZI_MAX_LANES, own = first + j, shift = self->start[own] - j - 1;
        double *s = square + j * ZI_STRIDE;
        zi_fill(s + top, 0, padded - top);
        if (j + 1 < m)
            self->ops->combine(padded - (int)top, m - j - 1, s + ZI_STRIDE + top,
                               factor + self->start[own], s + top);
        double diagonal = bar[own], bar_y = below[j];
        double bar_w = solves.bar_w[own], y = solves.y[own], inverse = inverse_d[own];
        for (int64_t i = j + 1; i < m; i++) {
            double l = factor[shift + i];
            double direct = (bar[shift + i] - u[i] * bar_w - below[i] * y) * inverse;
            bar_y -= l * below[i];
            diagonal -= l * (direct - s[i] / 2);
            square[i * ZI_STRIDE + j] = s[i] = bar[shift + i] = direct - s[i];
        }
        s[j] = 2 * (bar[own] = diagonal);
        below[j] = bar_y;
    }
}

void zi_ldl_reverse(const zi_ldl *ldl, const double *factor, const double *inverse_d,
                    zi_ldl_solves solves, double *bar, double *square)
{
    const int32_t *target = ldl->targets + ldl->target_count, *row = ldl->row, *start = ldl->start;
    reverse_full(ldl, factor, inverse_d, solves, bar, square);
    for (int64_t j = ldl->first_full - 1; j >= 0; j--) {
        int64_t first = start[j], end = start[j + 1];
        double diagonal = bar[j], bar_w = solves.bar_w[j], y = solves.y[j], bar_y = solves.bar_y[j];
        for (int64_t e = end - 1; e >= first; e--) {
            double l = factor[e], own = l * bar[row[e]], later = 0;
            double below = solves.bar_y[row[e]];
            double direct = (bar[e] - solves.u[row[e]] * bar_w - below * y) * inverse_d[j];
            bar_y -= l * below;
            for (int64_t f = end - 1; f > e; f--) {
                double b = bar[*--target];
                later += b * factor[f];
                bar[f] -= b * l;
            }
            diagonal -= l * (direct - own - later);
            bar[e] = direct - 2 * own - later;
        }
        bar[j] = diagonal;
        solves.bar_y[j] = bar_y;
    }
}
