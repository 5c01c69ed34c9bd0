/* The incomplete Cholesky factor of a sparse A, which drops whatever falls outside A's pattern:
 *
 *     S P A P' S = B,    B ~ L L',
 *
 * where P is the order of elimination, and the diagonal S makes L's diagonal 1. It is exact where
 * elimination fills nothing in, as within a group's own effects or among nested groups. */
#pragma once

#include "linalg/sparse.h"

typedef struct {
    zi_pattern pattern; /* of B, L and G */
    const int32_t *order;
    int32_t *place; /* of each of A's entries */
    double *scale, *b, *l;
    int32_t *marks;
} zi_incomplete;

/* `order` lists what to eliminate first, and is borrowed. */
zic_status zi_incomplete_init(zi_incomplete *self, zi_pool *pool, const zi_pattern *pattern,
                              const int32_t *order, zic_error **error);

/* Dropping can leave a pivot negative though A is definite, and a share of the diagonal is then
 * added. Returns that share, or NaN if none helps. */
double zi_incomplete_factorise(zi_incomplete *self, const double *values);

/* Fills G, which is L'^-1 with what falls outside the pattern dropped, and G G' on the pattern. A
 * row of G lies where that column of L does. */
void zi_incomplete_invert(const zi_incomplete *self, double *g, double *square);
