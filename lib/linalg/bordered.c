#include "linalg/bordered.h"

#include "linalg/dense.h"

void zi_bordered_init(zi_bordered *factor, zi_pool *pool, int64_t size,
                      const zi_block_pattern *pattern)
{
    int32_t *indices = ZI_NEW_RAW(pool, int32_t, 2 * size);
    double *values = ZI_NEW_RAW(pool, double, 3 * size);
    *factor = (zi_bordered){.size = size,
                            .order = indices,
                            .pivots = values,
                            .l = zi_information_new(pool, size, pattern)};
    if (pool->failed)
        return;
    factor->sparse = zi_information_sparse(&factor->l);
    factor->border = factor->l.values;
    factor->band = factor->border + size * (size - factor->sparse);
    factor->pivot_order = indices + size;
    factor->work = values + size;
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
    return zi_min(ZI_BAND, self->sparse - j);
}

double *zi_bordered_diagonal(const zi_bordered *factor, int64_t k)
{
    return k < factor->sparse ? factor->band + k * ZI_BAND
                              : border_of(factor, k) + k - factor->sparse;
}

bool zi_bordered_load(zi_bordered *factor, const zi_information *a, const double *scale)
{
    int64_t n = factor->size, sparse = factor->sparse;
    int32_t *order = factor->order;
    for (int32_t k = 0; k < n; k++)
        order[k] = a->pattern ? a->pattern->order[k] : k;
    zi_information_copy(&factor->l, a);
    for (int64_t j = 0; scale && j < n; j++) {
        for (int64_t d = 0; d < band_length(factor, j); d++)
            factor->band[j * ZI_BAND + d] *= scale[order[j]] * scale[order[j + d]];
        for (int64_t i = zi_max(j, sparse); i < n; i++)
            border_of(factor, j)[i - sparse] *= scale[order[j]] * scale[order[i]];
    }
    return zi_information_is_finite(&factor->l);
}

/* Factorises the sparse columns and takes them out of the border. False if a pivot is flat. */
static bool eliminate_band(zi_bordered *self, double tolerance)
{
    int64_t m = border_size(self);
    bool definite = true;
    for (int64_t j = 0; j < self->sparse; j++) {
        int64_t length = band_length(self, j);
        double *band = self->band + j * ZI_BAND, *border = border_of(self, j);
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
            zi_axpy(length - d, -band[d], band + d, band + d * ZI_BAND);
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
    int32_t *order = factor->pivot_order;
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
        const double *band = self->band + j * ZI_BAND;
        y[j] /= band[0];
        zi_axpy(band_length(self, j) - 1, -y[j], band + 1, y + j + 1);
        zi_axpy(m, -y[j], border_of(self, j), y + self->sparse);
    }
    zi_triangular_solve('N', m, border_of(self, self->sparse), m, y + self->sparse);
}

/* The work space becomes L^-T of itself, where it is taken to be 0 outside `first` to `end`. */
static void solve_backward(const zi_bordered *self, int64_t first, int64_t end)
{
    int64_t rows = zi_max(end - self->sparse, 0);
    double *y = self->work;
    zi_triangular_solve('T', rows, border_of(self, self->sparse), border_size(self),
                        y + self->sparse);
    for (int64_t j = zi_min(end, self->sparse); j-- > first;) {
        const double *band = self->band + j * ZI_BAND;
        y[j] -= zi_dot(zi_min(band_length(self, j), end - j) - 1, band + 1, y + j + 1) +
                zi_dot(rows, border_of(self, j), y + self->sparse);
        y[j] /= band[0];
    }
}

void zi_bordered_solve(const zi_bordered *factor, double *x)
{
    solve_forward(factor, x);
    solve_backward(factor, 0, factor->size);
    for (int64_t j = 0; j < factor->size; j++)
        x[factor->order[j]] = factor->work[j];
}

double zi_bordered_inverse_norm(const zi_bordered *factor, const double *x)
{
    solve_forward(factor, x);
    return zi_norm(factor->size, factor->work);
}

/* Leaves column k of L^-T in the work space, from the place that it returns to k. */
static int64_t find_inverse_column(const zi_bordered *self, int64_t k)
{
    int64_t first = k < self->sparse ? zi_max(k + 1 - ZI_BAND, 0) : 0;
    zi_fill(self->work + first, 0, k - first);
    self->work[k] = 1;
    solve_backward(self, first, k + 1);
    return first;
}

void zi_bordered_inverse_column(const zi_bordered *factor, int64_t k, double *column)
{
    zi_fill(column, 0, factor->size);
    for (int64_t j = find_inverse_column(factor, k); j <= k; j++)
        column[factor->order[j]] = factor->work[j];
}

void zi_bordered_inverse_block_column(const zi_bordered *factor, int64_t k, double entries[ZI_BAND])
{
    zi_fill(entries, 0, ZI_BAND);
    for (int64_t j = find_inverse_column(factor, k); j <= k; j++)
        entries[k - j] = factor->work[j];
}
