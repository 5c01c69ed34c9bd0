#include "linalg/bordered.h"

#include "linalg/dense.h"

#include <stdlib.h>

enum {
    LEAST_SIZE = 64,
    SPARSITY = 3, /* a sparse column has at most this share of entries, inverted */
    BAND = 6,     /* the largest block: a level's intercept and slope in three parts */
    IN_BORDER = -1
};

void zi_bordered_init(zi_bordered *factor, zi_pool *pool, int64_t size, double *storage)
{
    int32_t *indices = ZI_NEW_RAW(pool, int32_t, 4 * size);
    double *values = ZI_NEW_RAW(pool, double, (3 + BAND) * size);
    *factor = (zi_bordered){.size = size, .border = storage, .order = indices, .pivots = values};
    if (pool->failed)
        return;
    factor->entries = indices + size;
    factor->block = indices + 2 * size;
    factor->members = indices + 3 * size;
    factor->work = values + size;
    factor->band = values + 3 * size;
}

static int by_key(const void *a, const void *b, void *keys)
{
    const int32_t *key = keys, i = *(const int32_t *)a, j = *(const int32_t *)b;
    return key[i] != key[j] ? key[i] - key[j] : i - j;
}

/* A block is named by its latest column, to which the earlier ones lead. */
static int32_t block_of(const zi_bordered *self, int32_t j)
{
    while (self->block[j] != j)
        j = self->block[j];
    return j;
}

/* Makes one block of column j and those that it meets, unless that would be too large. */
static bool join_blocks(zi_bordered *self, int32_t j, const double *column)
{
    int32_t met[BAND], count = 0, members = 1;
    int64_t n = self->size;
    for (int64_t i = zi_next_entry(column, 0, n); i < n; i = zi_next_entry(column, i + 1, n)) {
        if (self->block[i] == IN_BORDER)
            continue;
        int32_t block = block_of(self, (int32_t)i), k = 0;
        while (k < count && met[k] != block)
            k++;
        if (k < count)
            continue;
        members += self->members[block];
        if (members > BAND)
            return false;
        met[count++] = block;
    }
    while (count > 0)
        self->block[met[--count]] = j;
    self->block[j] = j;
    self->members[j] = members;
    return true;
}

void zi_bordered_analyse(zi_bordered *factor, const double *a)
{
    int64_t n = factor->size;
    int32_t *order = factor->order, *key = factor->entries;
    factor->sparse = 0;
    for (int32_t j = 0; j < n; j++)
        order[j] = j;
    if (n < LEAST_SIZE)
        return;
    for (int64_t j = 0; j < n; j++) {
        const double *column = a + j * n;
        factor->block[j] = IN_BORDER;
        key[j] = 0;
        for (int64_t i = zi_next_entry(column, 0, n); i < n; i = zi_next_entry(column, i + 1, n))
            key[j]++;
    }
    qsort_r(order, (size_t)n, sizeof *order, by_key, key);
    for (int64_t k = 0; k < n && key[order[k]] <= n / SPARSITY; k++)
        factor->sparse += join_blocks(factor, order[k], a + order[k] * n);
    for (int32_t j = 0; j < n; j++)
        key[j] = factor->block[j] == IN_BORDER ? (int32_t)n : block_of(factor, j);
    qsort_r(order, (size_t)n, sizeof *order, by_key, key);
}

static int64_t border_size(const zi_bordered *self)
{
    return self->size - self->sparse;
}

static double *border_of(const zi_bordered *self, int64_t j)
{
    return self->border + j * border_size(self);
}

/* The entries of a sparse column from its diagonal to the end of the band. */
static int64_t band_length(const zi_bordered *self, int64_t j)
{
    return zi_min(BAND, self->sparse - j);
}

double *zi_bordered_diagonal(const zi_bordered *factor, int64_t k)
{
    return k < factor->sparse ? factor->band + k * BAND : border_of(factor, k) + k - factor->sparse;
}

/* Copies `count` entries of column j from row `first` on, and returns the sum of their sizes. */
static double gather(const zi_bordered *self, const double *a, const double *scale, int64_t j,
                     int64_t first, int64_t count, double *target)
{
    const int32_t own = self->order[j], *rows = self->order + first;
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        target[i] = a[own * self->size + rows[i]] * (scale ? scale[own] * scale[rows[i]] : 1);
        sum += fabs(target[i]);
    }
    return sum;
}

bool zi_bordered_load(zi_bordered *factor, const double *a, const double *scale)
{
    int64_t n = factor->size, sparse = factor->sparse;
    double sum = 0;
    for (int64_t j = 0; j < n; j++) {
        int64_t first = zi_max(j, sparse);
        if (j < sparse)
            sum += gather(factor, a, scale, j, j, band_length(factor, j), factor->band + j * BAND);
        sum += gather(factor, a, scale, j, first, n - first, border_of(factor, j) + first - sparse);
    }
    return isfinite(sum);
}

/* Factorises the sparse columns and takes them out of the border. False if a pivot is flat. */
static bool eliminate_band(zi_bordered *self, double tolerance)
{
    int64_t m = border_size(self);
    bool definite = true;
    for (int64_t j = 0; j < self->sparse; j++) {
        int64_t length = band_length(self, j);
        double *band = self->band + j * BAND, *border = border_of(self, j);
        self->pivots[j] = band[0];
        bool flat = !(band[0] > tolerance && band[0] < INFINITY);
        definite &= !flat;
        band[0] = flat ? 1 : sqrt(band[0]);
        double scale = flat ? 0 : 1 / band[0];
        for (int64_t d = 1; d < length; d++)
            band[d] *= scale;
        for (int64_t i = 0; i < m; i++)
            border[i] *= scale;
        for (int64_t d = 1; d < length; d++) {
            if (band[d] == 0)
                continue;
            zi_axpy(length - d, -band[d], band + d, band + d * BAND);
            zi_axpy(m, -band[d], border, border + d * m);
        }
    }
    zi_syrk('N', m, self->sparse, -1, self->border, m, border_of(self, self->sparse), m);
    return definite;
}

bool zi_bordered_factorise(zi_bordered *factor)
{
    if (!eliminate_band(factor, 0) ||
        !zi_cholesky(border_size(factor), border_of(factor, factor->sparse)))
        return false;
    for (int64_t k = factor->sparse; k < factor->size; k++) {
        double root = *zi_bordered_diagonal(factor, k);
        factor->pivots[k] = root * root;
    }
    return true;
}

static void reorder(const zi_bordered *self, const int32_t *order, double *values)
{
    zi_copy(self->work, values, border_size(self));
    for (int64_t i = 0; i < border_size(self); i++)
        values[i] = self->work[order[i]];
}

void zi_bordered_factorise_pivoted(zi_bordered *factor, double tolerance)
{
    int64_t m = border_size(factor), sparse = factor->sparse;
    int32_t *order = factor->entries;
    double *l = border_of(factor, sparse), *pivots = factor->pivots + sparse;
    eliminate_band(factor, tolerance);
    for (int64_t k = 0; k < m; k++)
        pivots[k] = l[k * m + k];
    int64_t rank = zi_cholesky_pivoted(m, l, tolerance, order, factor->work);
    reorder(factor, order, pivots);
    for (int64_t j = 0; j < sparse; j++)
        reorder(factor, order, border_of(factor, j));
    for (int64_t k = 0; k < m; k++) {
        order[k] = factor->order[sparse + order[k]];
        if (k < rank) {
            pivots[k] = fmax(l[k * m + k] * l[k * m + k], nextafter(tolerance, INFINITY));
            continue;
        }
        for (int64_t j = 0; j < rank; j++)
            pivots[k] -= l[j * m + k] * l[j * m + k];
        pivots[k] = fmin(pivots[k], tolerance);
        zi_fill(l + k * m + k, 0, m - k);
        l[k * m + k] = 1;
    }
    memcpy(factor->order + sparse, order, (size_t)m * sizeof *order);
}

/* The work space becomes L^-1 x. */
static void solve_forward(const zi_bordered *self, const double *x)
{
    int64_t m = border_size(self);
    double *y = self->work;
    for (int64_t j = 0; j < self->size; j++)
        y[j] = x[self->order[j]];
    for (int64_t j = 0; j < self->sparse; j++) {
        const double *band = self->band + j * BAND;
        y[j] /= band[0];
        zi_axpy(band_length(self, j) - 1, -y[j], band + 1, y + j + 1);
        zi_axpy(m, -y[j], border_of(self, j), y + self->sparse);
    }
    zi_triangular_solve('N', m, border_of(self, self->sparse), m, y + self->sparse);
}

/* x becomes L^-T of the work space, which is taken to be 0 outside `first` to `end`. */
static void solve_backward(const zi_bordered *self, int64_t first, int64_t end, double *x)
{
    int64_t rows = zi_max(end - self->sparse, 0);
    double *y = self->work;
    zi_triangular_solve('T', rows, border_of(self, self->sparse), border_size(self),
                        y + self->sparse);
    for (int64_t j = zi_min(end, self->sparse); j-- > first;) {
        const double *band = self->band + j * BAND;
        y[j] -= zi_dot(zi_min(band_length(self, j), end - j) - 1, band + 1, y + j + 1) +
                zi_dot(rows, border_of(self, j), y + self->sparse);
        y[j] /= band[0];
    }
    for (int64_t j = first; j < end; j++)
        x[self->order[j]] = y[j];
}

void zi_bordered_solve(const zi_bordered *factor, double *x)
{
    solve_forward(factor, x);
    solve_backward(factor, 0, factor->size, x);
}

double zi_bordered_inverse_norm(const zi_bordered *factor, const double *x)
{
    solve_forward(factor, x);
    return zi_norm(factor->size, factor->work);
}

void zi_bordered_inverse_column(const zi_bordered *factor, int64_t k, double *column)
{
    int64_t first = k < factor->sparse ? zi_max(k + 1 - BAND, 0) : 0;
    zi_fill(column, 0, factor->size);
    zi_fill(factor->work + first, 0, k - first);
    factor->work[k] = 1;
    solve_backward(factor, first, k + 1, column);
}
