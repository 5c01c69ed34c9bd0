#include "base/bordered.h"

#include "base/dense.h"

#include <stdlib.h>

/* A column is sparse if at most one entry in SPARSITY is not zero. */
enum {
    LEAST_SIZE = 128,
    SPARSITY = 6
};

void zi_bordered_init(zi_bordered *factor, zi_pool *pool, int64_t size, double *l)
{
    *factor = (zi_bordered){.size = size,
                            .l = l,
                            .order = ZI_NEW_RAW(pool, int32_t, size),
                            .rows = ZI_NEW_RAW(pool, int32_t, size),
                            .work = ZI_NEW_RAW(pool, double, 2 * size)};
}

static int by_entries(const void *a, const void *b, void *counts)
{
    const int32_t *entries = counts, i = *(const int32_t *)a, j = *(const int32_t *)b;
    return entries[i] != entries[j] ? entries[i] - entries[j] : i - j;
}

void zi_bordered_analyse(zi_bordered *factor, const double *a)
{
    int64_t n = factor->size;
    factor->sparse = 0;
    for (int32_t j = 0; j < n; j++)
        factor->order[j] = j;
    for (int64_t j = 0; n >= LEAST_SIZE && j < n; j++) {
        int32_t entries = 0;
        for (int64_t i = 0; i < n; i++)
            entries += a[j * n + i] != 0;
        factor->rows[j] = entries;
        factor->sparse += entries <= n / SPARSITY;
    }
    if (factor->sparse > 0)
        qsort_r(factor->order, (size_t)n, sizeof *factor->order, by_entries, factor->rows);
}

void zi_bordered_load(zi_bordered *factor, const double *a, const double *scale)
{
    int64_t n = factor->size;
    const int32_t *order = factor->order;
    for (int64_t j = 0; j < n; j++) {
        const double *source = a + order[j] * n;
        double *column = factor->l + j * n;
        for (int64_t i = j; i < n; i++)
            column[i] = source[order[i]];
        for (int64_t i = j; scale && i < n; i++)
            column[i] *= scale[order[i]] * scale[order[j]];
    }
}

static void swap(double *a, double *b)
{
    double kept = *a;
    *a = *b;
    *b = kept;
}

/* Exchanges the rows and columns j <= k of the lower triangle. */
static void exchange(zi_bordered *self, int64_t j, int64_t k)
{
    int64_t n = self->size;
    double *l = self->l;
    for (int64_t i = 0; i < n; i++)
        if (i != j && i != k)
            swap(l + zi_min(i, j) * n + zi_max(i, j), l + zi_min(i, k) * n + zi_max(i, k));
    swap(l + j * n + j, l + k * n + k);
    int32_t kept = self->order[j];
    self->order[j] = self->order[k];
    self->order[k] = kept;
}

/* Lists the rows from j + 1 to `end` in which column j is not zero. */
static int64_t list_rows(const zi_bordered *self, int64_t j, int64_t end)
{
    const double *column = self->l + j * self->size;
    int64_t count = 0;
    for (int64_t i = j + 1; i < end; i++)
        if (column[i] != 0)
            self->rows[count++] = (int32_t)i;
    return count;
}

/* Eliminates column j, unless it has filled in. */
static bool eliminate(zi_bordered *self, int64_t j)
{
    int64_t n = self->size, count = list_rows(self, j, n);
    const int32_t *rows = self->rows;
    double *column = self->l + j * n;
    if (count > n / SPARSITY)
        return false;
    column[j] = sqrt(column[j]);
    for (int64_t k = 0; k < count; k++)
        column[rows[k]] /= column[j];
    for (int64_t k = 0; k < count; k++)
        for (int64_t i = k; i < count; i++)
            self->l[rows[k] * n + rows[i]] -= column[rows[i]] * column[rows[k]];
    return true;
}

bool zi_bordered_factorise(zi_bordered *factor)
{
    int64_t n = factor->size, j = 0;
    for (; j < factor->sparse; j++) {
        double pivot = factor->l[j * n + j];
        if (!(pivot > 0 && pivot < INFINITY))
            return false;
        if (!eliminate(factor, j))
            break;
    }
    factor->sparse = j;
    return zi_cholesky_within(n - j, factor->l + j * n + j, n);
}

/* Applies the border's own order to n values, through the work space. */
static void reorder_border(const zi_bordered *self, double *values)
{
    int64_t count = self->size - self->sparse;
    zi_copy(self->work, values, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = self->work[self->rows[i]];
}

int64_t zi_bordered_factorise_pivoted(zi_bordered *factor, double tolerance)
{
    int64_t n = factor->size, first = 0;
    while (first < factor->sparse) {
        /* A doubtful pivot joins the border, where the largest goes first. */
        if (!(factor->l[first * n + first] > 1e3 * tolerance))
            exchange(factor, first, --factor->sparse);
        else if (eliminate(factor, first))
            first++;
        else
            factor->sparse = first;
    }
    int64_t rank = zi_cholesky_pivoted_within(n - first, factor->l + first * n + first, n,
                                              tolerance, factor->rows, factor->work);
    for (int64_t j = 0; j < first; j++)
        reorder_border(factor, factor->l + j * n + first);
    for (int64_t i = first; i < n; i++)
        factor->rows[i - first] = factor->order[first + factor->rows[i - first]];
    memcpy(factor->order + first, factor->rows, (size_t)(n - first) * sizeof *factor->rows);
    return first + rank;
}

static void solve_forward(const zi_bordered *self, const double *x)
{
    for (int64_t j = 0; j < self->size; j++)
        self->work[j] = x[self->order[j]];
    zi_triangular_solve('N', self->size, self->l, self->size, self->work);
}

void zi_bordered_solve(const zi_bordered *factor, double *x)
{
    solve_forward(factor, x);
    zi_triangular_solve('T', factor->size, factor->l, factor->size, factor->work);
    for (int64_t j = 0; j < factor->size; j++)
        x[factor->order[j]] = factor->work[j];
}

double zi_bordered_inverse_norm(const zi_bordered *factor, const double *x)
{
    solve_forward(factor, x);
    return zi_norm(factor->size, factor->work);
}

/* Column j of the inverse is -(sum over i > j of L_ij times its column i) / L_jj. */
void zi_bordered_invert(zi_bordered *factor, int64_t rank)
{
    int64_t n = factor->size, first = factor->sparse;
    zi_triangular_invert(rank - first, factor->l + first * n + first, n);
    for (int64_t j = first; j-- > 0;) {
        double *column = factor->l + j * n;
        column[j] = 1 / column[j];
        for (int64_t k = list_rows(factor, j, rank); k-- > 0;) {
            int64_t i = factor->rows[k];
            double weight = -column[i] * column[j];
            column[i] = 0;
            zi_axpy(rank - i, weight, factor->l + i * n + i, column + i);
        }
    }
}
