/* A Cholesky factor L as dense panels, in CHOLMOD's layouts, and what CHOLMOD does not do with one:
 * solves that allocate nothing, and the selected inverse. */
#pragma once

#include "linalg/sparse.h"

/* Panel s has the columns from first[s] to first[s + 1], and the ascending rows from
 * row[row_start[s]] to row[row_start[s + 1]], of which its columns come first. It is column-major
 * from values[value_start[s]]. */
typedef struct {
    int32_t count, size;
    const int32_t *first, *row_start, *value_start, *row;
    const int32_t *of_column;
    const double *values;
} zi_panels;

typedef struct {
    int first, width, height, below;
    const int32_t *row;
    int64_t start;
} zi_panel;

static inline zi_panel zi_panel_at(const zi_panels *l, int32_t s)
{
    int width = l->first[s + 1] - l->first[s], height = l->row_start[s + 1] - l->row_start[s];
    return (zi_panel){l->first[s],      width, height, height - width, l->row + l->row_start[s],
                      l->value_start[s]};
}

double zi_panels_log_det(const zi_panels *l);

/* x becomes op(L)^-1 x, for `columns` vectors. `work` is as large as x. */
void zi_panels_solve(const zi_panels *l, char op, int64_t columns, double *x, double *work);

/* Where entry (i, j), i >= j, lies among the values. It must be one of L's. */
int32_t zi_panels_find(const zi_panels *l, int32_t i, int32_t j);

/* The doubles of work that zi_panels_invert needs. */
int64_t zi_panels_invert_work(const zi_panels *l);

/* (L L')^-1 at the entries of L, in the layout of its values. `places` holds `size` integers. */
void zi_panels_invert(const zi_panels *l, double *inverse, double *work, int32_t *places);
