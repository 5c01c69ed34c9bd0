#include "linalg/panels.h"

#include "linalg/blas_guard.h"
#include "linalg/dense.h"
#include "linalg/panel_ops.h"

void dgemv_(const char *, const int *, const int *, const double *, const double *, const int *,
            const double *, const int *, const double *, double *, const int *);
void dtrsv_(const char *, const char *, const char *, const int *, const double *, const int *,
            double *, const int *);
void dtrsm_(const char *, const char *, const char *, const char *, const int *, const int *,
            const double *, const double *, const int *, double *, const int *);

static const double one = 1, minus_one = -1, zero = 0;
static const int unit = 1;

enum {
    /* Below this many entries in a panel, loops beat the overhead of BLAS calls. */
    SMALL_PANEL = 96,
    /* Below this many multiplications for a panel's inverse, they beat matrix products. */
    SMALL_INVERSE = 1000
};

static inline bool is_small(zi_panel p)
{
    return p.width == 1 || (int64_t)p.width * p.height < SMALL_PANEL;
}

double zi_panels_log_det(const zi_panels *l)
{
    const double safe = 1e100; /* far from overflow, whatever the next factor */
    /* One logarithm serves a run of the diagonal. */
    double sum = 0, product = 1;
    for (int32_t s = 0; s < l->count; s++) {
        zi_panel p = zi_panel_at(l, s);
        for (int64_t j = 0; j < p.width; j++) {
            product *= l->values[p.start + j * p.height + j];
            if (!(product > 1 / safe && product < safe)) {
                sum += log(product);
                product = 1;
            }
        }
    }
    return 2 * (sum + log(product));
}

static inline void solve_by_loops(zi_panel p, const double *values, char op, double *x)
{
    for (int step = 0; step < p.width; step++) {
        int j = op == 'N' ? step : p.width - 1 - step;
        const double *column = values + (int64_t)j * p.height;
        double own = x[p.first + j];
        for (int i = j + 1; op == 'T' && i < p.height; i++)
            own -= column[i] * x[p.row[i]];
        x[p.first + j] = own /= column[j];
        for (int i = j + 1; op == 'N' && i < p.height; i++)
            x[p.row[i]] -= column[i] * own;
    }
}

static void solve_triangle(zi_panel p, const double *values, char op, int columns, double *x,
                           int size)
{
    if (columns == 1)
        ZI_CALL_BLAS(dtrsv_("L", &op, "N", &p.width, values, &p.height, x, &unit));
    else
        ZI_CALL_BLAS(
            dtrsm_("L", "L", &op, "N", &p.width, &columns, &one, values, &p.height, x, &size));
}

static void solve_by_blas(zi_panel p, const double *values, char op, int columns, double *x,
                          int size, double *work)
{
    const int32_t *row = p.row + p.width;
    const double *lower = values + p.width;
    double *own = x + p.first;
    if (op == 'N') {
        solve_triangle(p, values, op, columns, own, size);
        if (columns == 1)
            ZI_CALL_BLAS(dgemv_(&op, &p.below, &p.width, &one, lower, &p.height, own, &unit, &zero,
                                work, &unit));
        else
            zi_gemm(op, 'N', p.below, columns, p.width, 1, lower, p.height, own, size, 0, work,
                    p.below);
        for (int64_t c = 0; c < columns; c++)
            for (int i = 0; i < p.below; i++)
                x[c * size + row[i]] -= work[c * p.below + i];
        return;
    }
    for (int64_t c = 0; c < columns; c++)
        for (int i = 0; i < p.below; i++)
            work[c * p.below + i] = x[c * size + row[i]];
    if (columns == 1)
        ZI_CALL_BLAS(dgemv_(&op, &p.below, &p.width, &minus_one, lower, &p.height, work, &unit,
                            &one, own, &unit));
    else
        zi_gemm(op, 'N', p.width, columns, p.below, -1, lower, p.height, work, p.below, 1, own,
                size);
    solve_triangle(p, values, op, columns, own, size);
}

void zi_panels_solve(const zi_panels *l, char op, int64_t columns, double *x, double *work)
{
    for (int32_t step = 0; step < l->count; step++) {
        zi_panel p = zi_panel_at(l, op == 'N' ? step : l->count - 1 - step);
        const double *values = l->values + p.start;
        if (!is_small(p))
            solve_by_blas(p, values, op, (int)columns, x, l->size, work);
        else
            for (int64_t c = 0; c < columns; c++)
                solve_by_loops(p, values, op, x + c * l->size);
    }
}

int32_t zi_panels_find(const zi_panels *l, int32_t i, int32_t j)
{
    zi_panel p = zi_panel_at(l, l->of_column[j]);
    return (int32_t)p.start + (j - p.first) * p.height +
           zi_first_at_least(p.row, j - p.first, p.height, i);
}

int64_t zi_panels_invert_work(const zi_panels *l)
{
    int64_t most = 0;
    for (int32_t s = 0; s < l->count; s++) {
        zi_panel p = zi_panel_at(l, s);
        most = zi_max(most, zi_panel_invert_work(p) + (int64_t)p.height * p.height);
    }
    return most;
}

/* Copies the lower triangle of the inverse among the rows below a panel, which later panels hold.
 */
static void gather_below(const zi_panels *l, zi_panel p, const double *inverse, double *block,
                         int64_t lead, int32_t *places)
{
    const int32_t *row = p.row + p.width;
    for (int j = 0; j < p.below;) {
        zi_panel owner = zi_panel_at(l, l->of_column[row[j]]);
        for (int i = j, place = row[j] - owner.first; i < p.below; i++, place++) {
            if (owner.row[place] != row[i])
                place = zi_first_at_least(owner.row, place, owner.height, row[i]);
            places[i] = place;
        }
        for (; j < p.below && row[j] < owner.first + owner.width; j++) {
            const double *column = inverse + owner.start + (int64_t)places[j] * owner.height;
            for (int i = j; i < p.below; i++)
                block[j * lead + i] = column[places[i]];
        }
    }
}

/* Takahashi's recurrence, a column at a time, in a square over all the panel's rows. */
static void invert_by_loops(zi_panel p, const double *values, double *square, double *inverse)
{
    int64_t h = p.height;
    for (int64_t j = p.width; j-- > 0;) {
        const double *column = values + j * h;
        double *result = square + j * h, scale = 1 / column[j], own = scale;
        zi_fill(result + j + 1, 0, h - j - 1);
        for (int64_t k = j + 1; k < h; k++) {
            const double *known = square + k * h;
            double sum = known[k] * column[k];
            for (int64_t i = k + 1; i < h; i++) {
                sum += known[i] * column[i];
                result[i] += known[i] * column[k];
            }
            inverse[j * h + k] = result[k] = -(result[k] + sum) * scale;
            own -= result[k] * column[k];
        }
        inverse[j * h + j] = result[j] = own * scale;
    }
}

void zi_panels_invert(const zi_panels *l, double *inverse, double *work, int32_t *places)
{
    const zi_panel_ops *ops = ZI_ISA_SELECT(zi_panel_ops, zi_isa_best());
    for (int32_t s = l->count; s-- > 0;) {
        zi_panel p = zi_panel_at(l, s);
        double *square = work + zi_panel_invert_work(p);
        gather_below(l, p, inverse, square + (int64_t)p.width * (p.height + 1), p.height, places);
        if ((int64_t)p.width * p.height * p.height < SMALL_INVERSE) {
            invert_by_loops(p, l->values + p.start, square, inverse + p.start);
            continue;
        }
        ops->invert(p, l->values + p.start, square, work);
        zi_copy(inverse + p.start, square, (int64_t)p.width * p.height);
    }
}
