/* The left-looking method (Ng and Peyton 1993): each panel takes its updates from the earlier ones
 * that have rows among its columns, and is then factorised as a dense block. */
#include "linalg/supernodal.h"

#include "linalg/blas_guard.h"
#include "linalg/dense.h"

void dtrsm_(const char *, const char *, const char *, const char *, const int *, const int *,
            const double *, const double *, const int *, double *, const int *);

enum {
    /* Below this many multiplications, loops beat the overhead of a BLAS call. */
    FEWEST_FOR_BLAS = 1000,
    /* An update is made this many columns at a time, which skips most of its upper triangle. */
    STRIP = 96
};

void zi_supernodal_init(zi_supernodal *self, zi_pool *pool, zi_panels *l)
{
    int64_t tallest = 0;
    for (int32_t s = 0; s < l->count; s++)
        tallest = zi_max(tallest, zi_panel_at(l, s).height);
    *self = (zi_supernodal){ZI_NEW_RAW(pool, double, l->value_start[l->count]),
                            ZI_NEW_RAW(pool, double, tallest *STRIP),
                            ZI_NEW_RAW(pool, int32_t, l->count),
                            ZI_NEW_RAW(pool, int32_t, l->count),
                            ZI_NEW_RAW(pool, int32_t, l->count),
                            ZI_NEW_RAW(pool, int32_t, l->size),
                            ZI_NEW_RAW(pool, int32_t, tallest)};
    l->values = self->values;
}

/* update = A B', where A is `rows` of a panel from `a` on, and B the first `columns` of those. */
static void multiply(const double *a, zi_panel from, int64_t rows, int64_t columns, double *update)
{
    if (rows * columns * from.width >= FEWEST_FOR_BLAS) {
        zi_gemm('N', 'T', rows, columns, from.width, 1, a, from.height, a, from.height, 0, update,
                rows);
        return;
    }
    for (int64_t j = 0; j < columns; j++, update += rows) {
        for (int64_t i = j; i < rows; i++)
            update[i] = a[i] * a[j];
        for (int64_t k = 1; k < from.width; k++)
            zi_axpy(rows - j, a[k * from.height + j], a + k * from.height + j, update + j);
    }
}

/* Subtracts what panel d owes to the panel `own`, and returns its first row that lies beyond. */
static int32_t subtract_update(const zi_supernodal *self, const zi_panels *l, int32_t d,
                               zi_panel own)
{
    zi_panel from = zi_panel_at(l, d);
    int32_t first = self->done[d], end = first;
    while (end < from.height && from.row[end] < own.first + own.width)
        end++;
    for (int32_t i = first; i < from.height; i++)
        self->target[i] = self->local[from.row[i]];
    for (; first < end; first += STRIP) {
        int64_t rows = from.height - first, columns = zi_min(STRIP, end - first);
        const int32_t *target = self->target + first;
        multiply(self->values + from.start + first, from, rows, columns, self->update);
        for (int64_t j = 0; j < columns; j++) {
            double *column = self->values + own.start + (int64_t)target[j] * own.height;
            for (int64_t i = j; i < rows; i++)
                column[target[i]] -= self->update[j * rows + i];
        }
    }
    return end;
}

static bool factorise_by_loops(zi_panel p, double *values)
{
    for (int64_t j = 0; j < p.width; j++) {
        double *column = values + j * p.height;
        for (const double *earlier = values; earlier < column; earlier += p.height)
            zi_axpy(p.height - j, -earlier[j], earlier + j, column + j);
        if (!(column[j] > 0))
            return false;
        double scale = 1 / sqrt(column[j]);
        for (int64_t i = j; i < p.height; i++)
            column[i] *= scale;
    }
    return true;
}

static bool factorise_by_blas(zi_panel p, double *values)
{
    if (!zi_cholesky_within(p.width, values, p.height))
        return false;
    if (p.below > 0)
        ZI_CALL_BLAS(dtrsm_("R", "L", "T", "N", &p.below, &p.width, &(double){1}, values, &p.height,
                            values + p.width, &p.height));
    return true;
}

/* Makes a panel wait for the one that holds its next row, if it has any. */
static void enlist(const zi_supernodal *self, const zi_panels *l, int32_t s, int32_t done)
{
    zi_panel p = zi_panel_at(l, s);
    if (done == p.height)
        return;
    int32_t *head = &self->head[l->of_column[p.row[done]]];
    self->done[s] = done;
    self->next[s] = *head;
    *head = s;
}

bool zi_supernodal_factorise(const zi_supernodal *self, const zi_panels *l, const zi_pattern *a,
                             const double *values)
{
    memset(self->head, -1, (size_t)l->count * sizeof *self->head);
    for (int32_t s = 0; s < l->count; s++) {
        zi_panel own = zi_panel_at(l, s);
        double *panel = self->values + own.start;
        int64_t entries = (int64_t)own.width * own.height;
        zi_fill(panel, 0, entries);
        for (int32_t i = 0; i < own.height; i++)
            self->local[own.row[i]] = i;
        for (int64_t j = 0; j < own.width; j++)
            for (int32_t e = a->start[own.first + j]; e < a->start[own.first + j + 1]; e++)
                panel[j * own.height + self->local[a->row[e]]] = values[e];
        for (int32_t d = self->head[s], next; d >= 0; d = next) {
            next = self->next[d];
            enlist(self, l, d, subtract_update(self, l, d, own));
        }
        bool small = entries * own.width < 4 * (int64_t)FEWEST_FOR_BLAS;
        if (!(small ? factorise_by_loops : factorise_by_blas)(own, panel))
            return false;
        enlist(self, l, s, own.width);
    }
    return true;
}
