/* An information matrix: symmetric, and either dense or in small blocks plus a border.
 *
 * The levels of a wide factor meet each other only in small blocks, such as one level's intercept
 * and slope. Every other coordinate is in the border. Storage and work are then linear in the
 * levels. Code that goes through these functions need not know which form it has. */
#pragma once

#include "base/pool.h"

/* The largest block: a level's intercept and slope in each of three parts. */
enum {
    ZI_BAND = 6
};

/* The first `sparse` places hold the blocks, one after another. The border follows, with its
 * coordinates in ascending order. */
typedef struct {
    int64_t sparse;
    const int32_t *order; /* the coordinate at each place */
    const int32_t *place; /* its inverse */
} zi_block_pattern;

typedef struct {
    int64_t size;
    const zi_block_pattern *pattern; /* NULL for a dense matrix */
    /* By place, each column's rows in the border; then each sparse column's ZI_BAND entries from
     * its diagonal down. For a dense matrix, that is the whole of it, column-major. */
    double *values;
} zi_information;

/* Not zeroed. The caller checks the pool. */
zi_information zi_information_new(zi_pool *pool, int64_t size, const zi_block_pattern *pattern);

static inline int64_t zi_information_sparse(const zi_information *a)
{
    return a->pattern ? a->pattern->sparse : 0;
}

static inline int64_t zi_information_border(const zi_information *a)
{
    return a->size - zi_information_sparse(a);
}

static inline int64_t zi_information_place(const zi_information *a, int64_t coordinate)
{
    return a->pattern ? a->pattern->place[coordinate] : coordinate;
}

/* The number of stored values. */
static inline int64_t zi_information_length(const zi_information *a)
{
    return a->size * zi_information_border(a) + zi_information_sparse(a) * ZI_BAND;
}

/* Entry (i, j) of the lower triangle by place, which must lie in the pattern. After writing to
 * entries off the diagonal, call zi_information_mirror. */
static inline double *zi_information_entry(const zi_information *a, int64_t i, int64_t j)
{
    int64_t p = zi_information_place(a, i), q = zi_information_place(a, j);
    int64_t column = zi_min(p, q), row = zi_max(p, q);
    int64_t sparse = zi_information_sparse(a), border = a->size - sparse;
    return row >= sparse ? a->values + column * border + row - sparse
                         : a->values + a->size * border + column * ZI_BAND + row - column;
}

/* Any entry. */
double zi_information_get(const zi_information *a, int64_t i, int64_t j);

/* Completes the upper triangle from the lower. */
void zi_information_mirror(const zi_information *a);

void zi_information_clear(const zi_information *a);

/* For both, the target has the source's pattern or is dense. */
void zi_information_copy(const zi_information *target, const zi_information *source);
void zi_information_add(const zi_information *target, const zi_information *source);

bool zi_information_is_finite(const zi_information *a);

/* y = A x. */
void zi_information_multiply(const zi_information *a, const double *x, double *y);

/* A -= u v' + v u', at the entries of the pattern. */
void zi_information_subtract_pair(const zi_information *a, const double *u, const double *v);

/* Puts the identity's rows and columns at the `held` coordinates, which may be NULL. */
void zi_information_hold(const zi_information *a, const bool *held);
