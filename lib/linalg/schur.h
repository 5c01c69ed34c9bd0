/* A sparse symmetric matrix whose leading coordinates do not meet each other,
 *
 *     H = [D B; B' E],    D diagonal,
 *
 * as in the information of crossed factors with the widest first. Eliminating those leaves the
 * Schur complement S = E - B' D^-1 B, which conjugate gradients solve without forming it. H may be
 * singular, so long as the right-hand sides lie in its range. */
#pragma once

#include "base/pool.h"
#include "base/team.h"
#include "simd/isa.h"

typedef struct {
    int32_t size, leading;
    /* Below its diagonal, column j has the entries from start[j] to start[j + 1], in any order. */
    const int32_t *start, *row;
    double *diagonal, *values;
} zi_schur_matrix;

/* Systems are solved this many at a time. A panel has one such record for each coordinate. */
enum {
    ZI_PANEL = 8
};
typedef struct {
    double lane[ZI_PANEL];
} zi_lanes;

/* The part that is compiled for each instruction set. Panels lie on 64-byte boundaries. */
typedef struct {
    /* panel[codes[i]] += rows[i] */
    void (*scatter)(int count, const int32_t *codes, const zi_lanes *rows, zi_lanes *panel);
    /* With t = D^-1 (b - B x) in the leading coordinates, y = B' t + E x in the rest. `b` is NULL
     * for 0. Both x and y start at the first coordinate after the leading ones. Only the `count`
     * leading coordinates in `list` take part, or all if that is NULL. */
    void (*multiply)(const zi_schur_matrix *h, const double *inverse, const int32_t *list,
                     int32_t count, const zi_lanes *b, const zi_lanes *x, zi_lanes *y);
    /* Sets the leading coordinates of a whole panel x to that t. */
    void (*substitute)(const zi_schur_matrix *h, const double *inverse, const zi_lanes *b,
                       zi_lanes *x);
    /* sums = the sum over i of scale[i] x[i] y[i]; `scale` is NULL for ones. */
    void (*dot)(int64_t count, const double *scale, const zi_lanes *x, const zi_lanes *y,
                zi_lanes *sums);
    /* y[i] = keep y[i] + step scale[i] x[i], lane by lane. */
    void (*update)(int64_t count, const zi_lanes *keep, const zi_lanes *step, const double *scale,
                   const zi_lanes *x, zi_lanes *y);
} zi_schur_ops;

ZI_ISA_DECLARE(zi_schur_ops, zi_schur_ops);

/* 1 over the size of each diagonal entry of D and then of S; 0 where S has nothing left. */
void zi_schur_invert_diagonal(const zi_schur_matrix *h, double *inverse);

typedef struct {
    const zi_schur_matrix *matrix;
    const zi_schur_ops *ops;
    double *inverse; /* zi_schur_invert_diagonal's, for the caller to keep up to date */
    zi_lanes *residual, *direction, *product;
    int32_t *coupling; /* the leading coordinates that meet several others */
    double *folded;    /* the diagonal, less what the other leading ones take from it */
} zi_schur_solver;

/* The caller checks the pool. */
zi_schur_solver zi_schur_solver_new(zi_pool *pool, const zi_schur_matrix *matrix);

/* A lane is solved once r' M^-1 r, for its residual r and the diagonal M, is below the square of
 * `relative` times that of its right-hand side, or below `absolute`. */
typedef struct {
    double relative, absolute;
} zi_schur_accuracy;

/* Solves H x = b from the start in x. It adds the last residual to b, which makes the error of b'x
 * one of the second order. Where H is not definite, x is still a direction of ascent. */
zic_status zi_schur_solve(const zi_schur_solver *solver, zi_schur_accuracy accuracy, zi_lanes *b,
                          zi_lanes *x, zi_team *team, zic_error **error);

/* A generalised inverse of H. Beyond ZI_MOST_INVERTED coordinates in S, it takes S as diagonal. */
enum {
    ZI_MOST_INVERTED = 4000
};
typedef struct zi_schur_inverse {
    const zi_schur_matrix *matrix;
    double *diagonal; /* as zi_schur_invert_diagonal */
    double *dense;    /* S^-1; NULL if it is taken as diagonal */
    double *variance; /* the diagonal of the whole inverse */
} zi_schur_inverse;

/* NULL if the pool fails. Entries are NaN unless H is semidefinite. */
const zi_schur_inverse *zi_schur_inverse_new(zi_pool *pool, const zi_schur_matrix *matrix);

/* Entry (i, j), unless they are two different leading coordinates. */
double zi_schur_inverse_entry(const zi_schur_inverse *inverse, int32_t i, int32_t j);

/* y = H^-1 x. `work` holds a value for each coordinate. */
void zi_schur_inverse_multiply(const zi_schur_inverse *inverse, const double *x, double *work,
                               double *y);

/* x' H^-1 x, which is fast where x is mostly 0. */
double zi_schur_inverse_form(const zi_schur_inverse *inverse, const double *x, double *work);
