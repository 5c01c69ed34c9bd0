/* A penalised spline on a line, a cycle or a plane, in the kernel form of Duchon and of Wahba:
 *
 *     f(u) = sum_j delta_j E(u, centre_j) + T(u) alpha,     T(centres)' delta = 0,
 *
 * where T holds the polynomials without roughness. The integral of the squared second derivatives
 * is then delta' E delta. With as many functions as centres this is the natural or the periodic
 * cubic spline. With fewer it is the thin plate regression spline of Wood (2003). */
#pragma once

#include "base/pool.h"

enum {
    ZI_DOMAIN_LINE,
    ZI_DOMAIN_CYCLE,
    ZI_DOMAIN_PLANE
};

/* Its functions are orthonormal over the centres and orthogonal in roughness too (the basis of
 * Demmler and Reinsch). The polynomials come first, from the constant 1 on. */
typedef struct {
    int32_t domain;
    double origin[2], span; /* u = (x - origin) / span; a cycle has length 1 */
    int64_t centre_count;
    double *centres;      /* ascending; on a plane, all first coordinates and then all second */
    int64_t size;         /* of functions, with the polynomials */
    double *coefficients; /* for each function, delta and then alpha */
    double *roughness;    /* of each function, relative to the least that is not 0 */
} zi_spline;

static inline int64_t zi_spline_polynomials(const zi_spline *spline)
{
    return spline->domain == ZI_DOMAIN_CYCLE ? 1 : spline->domain == ZI_DOMAIN_LINE ? 2 : 3;
}

/* Finds at most `size` functions for a spline whose domain and centres are set. The `weights` of
 * the centres sum to 1. The spline's size stays 0 if the centres do not span the domain. */
zic_status zi_spline_find_functions(zi_spline *spline, zi_pool *pool, const double *weights,
                                    int64_t size, zic_error **error);

/* On a line or a cycle the functions are cubic in each cell. Cell c starts at centre c - 1, and
 * cell 0 ends at centre 0. Beyond the outer centres of a line the functions are linear. */
static inline double zi_spline_anchor(const zi_spline *spline, int64_t cell)
{
    return spline->centres[zi_max(cell - 1, 0)];
}

/* A function's coefficients of the powers 0 to 3 of u - anchor. */
void zi_spline_cubic(const zi_spline *spline, int64_t function, int64_t cell, double cubic[4]);

/* On a plane: 1, u, v and then the functions that are not polynomials. */
void zi_spline_plane_values(const zi_spline *spline, double u, double v, double *values);

/* centres.c */

/* The rows that a smooth is fitted to. */
typedef struct {
    const char *label, *names[2];
    int64_t count;
    double *values[2]; /* each has room for one more, and may be overwritten */
} zi_spline_sample;

/* Places the centres and finds the functions, for a ZI_BASIS of one of the variables. A `period`
 * of 0 is found from the values. */
zic_status zi_spline_of_variable(zi_spline *spline, zi_pool *pool, const zi_spline_sample *sample,
                                 int variable, int32_t basis, int64_t k, double period,
                                 zic_error **error);

/* The same for the plane of both variables. */
zic_status zi_spline_of_plane(zi_spline *spline, zi_pool *pool, const zi_spline_sample *sample,
                              int64_t k, zic_error **error);
