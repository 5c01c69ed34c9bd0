/* A sparse A = L D L' that can be differentiated in reverse, for a sampler that factorises at every
 * step. It is simplicial, with each update's target listed beforehand, because a supernodal code
 * spends longer on one call than this does on thousands of grouped effects. Only the last columns,
 * if they are full, go through a dense square.
 *
 * Vectors are in the order of elimination. A matrix is an array of `entries`: the diagonal, padded
 * to `padded`, and then what lies below it, by columns. */
#pragma once

#include "base/team.h"
#include "linalg/sparse.h"
#include "simd/columns.h"

/* The structure. Immutable, so threads may share it. */
typedef struct {
    int32_t size, padded, entries;
    int32_t *place; /* of each of the pattern's indices in the order of elimination */
    int32_t *start, *row;
    int32_t *targets; /* NULL if there would be more than were allowed */
    int64_t target_count;
    int64_t updates;    /* the time of a factorisation, in updates of listed targets */
    int32_t first_full; /* the first column of the dense square; `size` if there is none */
    const zi_column_ops *ops;
} zi_ldl;

/* The doubles in the `square` that the functions below take as scratch. It starts as zeros. */
static inline int64_t zi_ldl_square_size(const zi_ldl *ldl)
{
    return (int64_t)(ldl->size - ldl->first_full) * ZI_STRIDE;
}

/* `order` lists what to eliminate first. */
zic_status zi_ldl_init(zi_ldl *ldl, zi_pool *pool, const zi_pattern *pattern, const int32_t *order,
                       int64_t most_updates, const zi_column_ops *ops, zic_error **error);

/* Fills where each entry of `pattern`, whose indices start at `first`, lies in a matrix. */
void zi_ldl_locate(const zi_ldl *ldl, const zi_pattern *pattern, int64_t first, int32_t *entries);

/* Replaces A by D and L, and x by L^-1 x. A is positive definite if all of D is positive. It needs
 * the targets. */
void zi_ldl_factorise(const zi_ldl *ldl, double *a, double *x, double *square);

/* Replaces A by D and L, more slowly but without the targets. */
zic_status zi_ldl_factorise_once(const zi_ldl *ldl, double *a, zi_team *team, zic_error **error);

/* x becomes L^-1 x, or L'^-1 x. */
void zi_ldl_forward(const zi_ldl *ldl, const double *factor, double *x);
void zi_ldl_backward(const zi_ldl *ldl, const double *factor, double *x);

/* Takes left right' from what lies below the diagonal of `bar`. That is what the derivative in L
 * gains from a solve: `right` is a forward solution, and `left` a backward one. */
void zi_ldl_subtract_outer(const zi_ldl *ldl, const double *left, const double *right, double *bar);

/* A backward solve that gave u, after a forward one that gave y. */
typedef struct {
    const double *u, *y;
    const double *bar_w; /* L^-1 of the derivative in u */
    double *bar_y;       /* the derivative in y, which becomes that in the right-hand side */
} zi_ldl_solves;

/* Turns a function's derivatives in D and L, with what the solves add to those, into its
 * derivatives in A's entries. It needs the targets. */
void zi_ldl_reverse(const zi_ldl *ldl, const double *factor, const double *inverse_d,
                    zi_ldl_solves solves, double *bar, double *square);
