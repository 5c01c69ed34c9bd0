/* Conjugate gradients on the preconditioned matrix M = L^-1 B L'^-1 of incomplete.h. Their
 * coefficients are Lanczos's tridiagonal matrix, which gives other functions of M too (Golub and
 * Meurant 2010). Vectors are laid out as in lanes.h. */
#pragma once

#include "linalg/lanes.h"

/* One thread's. Between calls, the work arrays r, p, q and t of ZI_LANES vectors are free. */
typedef struct {
    const zi_incomplete *matrix;
    const zi_lane_ops *ops;
    double *r, *p, *q, *t;
    /* Of the last solve, by step and lane: the step's length, and the squared residual before. */
    double (*alpha)[ZI_LANES], (*squares)[ZI_LANES];
    int steps[ZI_LANES];
    double *coefficients, *pivots, *shifted;
} zi_krylov;

/* The caller checks the pool. */
void zi_krylov_init(zi_krylov *self, zi_pool *pool, const zi_incomplete *matrix);

/* Solves M x = b, until each lane's residual is within `tolerance` of its b in norm. It starts from
 * x if `warm`. False if M proves not to be positive definite, or too nearly singular. */
bool zi_krylov_solve(zi_krylov *self, int width, const double *b, bool warm, double tolerance,
                     double *x);

/* After a solve that was not warm: b' log(M) b for one lane. */
double zi_krylov_log_form(zi_krylov *self, int lane);

/* x = M^-1/2 b, for one vector. It costs two solves, and fails as they do. */
bool zi_krylov_inverse_root(zi_krylov *self, const double *b, double tolerance, double *x);
