/* The loops of schur.h, with a panel's record in vector registers. */
#include "linalg/schur.h"
#include "simd/vec.h"

#include <stddef.h>

enum {
    VECTORS = ZI_PANEL / VEC_LANES
};

#define FOR_VECTORS(v) for (int(v) = 0; (v) < VECTORS; (v)++)

VEC_INLINE vec get(const zi_lanes *record, int v)
{
    return vec_load(record->lane + (ptrdiff_t)v * VEC_LANES);
}

VEC_INLINE void put(zi_lanes *record, int v, vec x)
{
    vec_store(record->lane + (ptrdiff_t)v * VEC_LANES, x);
}

static void scatter(int count, const int32_t *codes, const zi_lanes *rows, zi_lanes *panel)
{
    for (int i = 0; i < count; i++) {
        FOR_VECTORS(v)
        put(panel + codes[i], v, get(panel + codes[i], v) + get(rows + i, v));
    }
}

/* t += sign times the product of column j, below its diagonal, with the x of the rest. */
VEC_INLINE void gather_column(const zi_schur_matrix *h, int32_t j, double sign, const zi_lanes *x,
                              vec *t)
{
    for (int32_t e = h->start[j], end = h->start[j + 1]; e < end; e++) {
        FOR_VECTORS(v)
        t[v] += sign * h->values[e] * get(x + (h->row[e] - h->leading), v);
    }
}

VEC_INLINE void scatter_column(const zi_schur_matrix *h, int32_t j, const vec *t, zi_lanes *y)
{
    for (int32_t e = h->start[j], end = h->start[j + 1]; e < end; e++) {
        zi_lanes *target = y + (h->row[e] - h->leading);
        double value = h->values[e];
        FOR_VECTORS(v)
        put(target, v, get(target, v) + value * t[v]);
    }
}

VEC_INLINE void eliminate(const zi_schur_matrix *h, const double *inverse, int32_t j,
                          const zi_lanes *b, const zi_lanes *x, vec *t)
{
    FOR_VECTORS(v)
    t[v] = b ? get(b + j, v) : (vec){0};
    gather_column(h, j, -1, x, t);
    FOR_VECTORS(v)
    t[v] *= inverse[j];
}

static void multiply(const zi_schur_matrix *matrix, const double *inverse, const int32_t *list,
                     int32_t count, const zi_lanes *b, const zi_lanes *x, zi_lanes *y)
{
    const zi_schur_matrix h = *matrix;
    vec t[VECTORS];
    memset(y, 0, (size_t)(h.size - h.leading) * sizeof *y);
    for (int32_t k = 0; k < count; k++) {
        int32_t j = list ? list[k] : k;
        eliminate(&h, inverse, j, b, x, t);
        scatter_column(&h, j, t, y);
    }
    for (int32_t j = h.leading; j < h.size; j++) {
        FOR_VECTORS(v)
        t[v] = get(x + (j - h.leading), v);
        scatter_column(&h, j, t, y);
        FOR_VECTORS(v)
        t[v] = t[v] * h.diagonal[j] + get(y + (j - h.leading), v);
        gather_column(&h, j, 1, x, t);
        FOR_VECTORS(v)
        put(y + (j - h.leading), v, t[v]);
    }
}

static void substitute(const zi_schur_matrix *matrix, const double *inverse, const zi_lanes *b,
                       zi_lanes *x)
{
    const zi_schur_matrix h = *matrix;
    for (int32_t j = 0; j < h.leading; j++) {
        vec t[VECTORS];
        eliminate(&h, inverse, j, b, x + h.leading, t);
        FOR_VECTORS(v)
        put(x + j, v, t[v]);
    }
}

static void dot(int64_t count, const double *scale, const zi_lanes *x, const zi_lanes *y,
                zi_lanes *sums)
{
    vec sum[VECTORS] = {0};
    for (int64_t i = 0; i < count; i++) {
        FOR_VECTORS(v)
        sum[v] += (scale ? scale[i] : 1) * get(x + i, v) * get(y + i, v);
    }
    FOR_VECTORS(v)
    put(sums, v, sum[v]);
}

static void update(int64_t count, const zi_lanes *keep, const zi_lanes *step, const double *scale,
                   const zi_lanes *x, zi_lanes *y)
{
    for (int64_t i = 0; i < count; i++) {
        FOR_VECTORS(v)
        put(y + i, v,
            get(keep, v) * get(y + i, v) + (scale ? scale[i] : 1) * get(step, v) * get(x + i, v));
    }
}

const zi_schur_ops ZI_ISA(zi_schur_ops) = {scatter, multiply, substitute, dot, update};
