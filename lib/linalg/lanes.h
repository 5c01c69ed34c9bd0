/* Products with a sparse factor, for one vector or for ZI_LANES at once. Those are
 * interleaved, so that each entry of the matrix reads one cache line: lane k of element i is at i
 * width + k. */
#pragma once

#include "linalg/incomplete.h"
#include "linalg/panels.h"
#include "simd/isa.h"

enum {
    ZI_LANES = ZI_MAX_LANES
};

/* `width` is 1 or ZI_LANES. Arrays of scalars have one for each lane. */
typedef struct {
    /* x becomes L^-1 x for op 'N', or L'^-1 x for 'T'. */
    void (*solve)(const zi_incomplete *a, int width, char op, double *x);
    /* q = M p and form = p' q, where M = L^-1 B L'^-1. */
    void (*multiply)(const zi_incomplete *a, int width, const double *p, double *work, double *q,
                     double *form);
    /* x += alpha p, r -= alpha q, and squares = r' r. */
    void (*step)(int32_t n, int width, const double *alpha, const double *p, const double *q,
                 double *x, double *r, double *squares);
    /* p = r + beta p. */
    void (*turn)(int32_t n, int width, const double *beta, const double *r, double *p);

    /* x becomes (L L')^-1 x, for a complete factor and one vector, as large as `work`. */
    void (*solve_one)(const zi_panels *l, double *x, double *work);

    /* The rest take ZI_LANES vectors. */

    /* x becomes (L L')^-1 x, for a complete factor. */
    void (*solve_panels)(const zi_panels *l, double *x);
    /* y = U z, for an upper triangular U whose rows lie on the pattern. */
    void (*multiply_upper)(const zi_pattern *pattern, const double *u, const double *z, double *y);
    /* On the pattern, sums gains the lanes' total of (x y' + y x') / 2 - g g'. */
    void (*add_outer)(const zi_pattern *pattern, const double *x, const double *y, const double *g,
                      double *sums);
} zi_lane_ops;

ZI_ISA_DECLARE(zi_lane_ops, zi_lane_ops);
