/* What a Cholesky factor of a sparse A would give, in time and memory linear in A's entries. With
 * the incomplete factor L, and M = L^-1 A L'^-1, solves are by conjugate gradients and
 *
 *     log det A = log det L L' + E z' log(M) z,    A^-1 = E (L'^-1 M^-1 z) (L'^-1 z)',
 *
 * over probes z of random signs (Hutchinson 1989; Ubaru, Chen and Saad 2017). The probes never
 * change, so that both estimates are smooth functions of A, and the same in every run. Only what L
 * drops is left to chance. One thread uses it at a time. */
#pragma once

#include "linalg/sparse.h"

typedef struct zi_iterative zi_iterative;

/* In the pool, which must outlive it. `order` is as in incomplete.h. */
zic_status zi_iterative_new(zi_pool *pool, const zi_pattern *pattern, const int32_t *order,
                            zi_iterative **iterative, zic_error **error);

/* Takes new values; false if they are not positive definite. That may instead come to light later,
 * as a result that is NaN. */
bool zi_iterative_update(zi_iterative *self, const double *values);

/* Multiplies `columns` vectors, which lie one after another, by A^-1: to seven digits if `precise`,
 * and else to three. */
void zi_iterative_solve(zi_iterative *self, bool precise, int64_t columns, double *x);

/* x becomes R x for op 'N', or R' x for 'T', where R R' = A^-1. */
void zi_iterative_apply_root(zi_iterative *self, char op, double *x);

/* `standard_error` may be NULL. */
double zi_iterative_log_det(zi_iterative *self, double *standard_error);

/* By effect, terms whose sum is that log determinant. */
void zi_iterative_log_pivots(zi_iterative *self, double *pivots);

/* A^-1 at the pattern's entries. If `precise`, further probes bring the variances to about 1%. */
void zi_iterative_select_inverse(zi_iterative *self, bool precise, double *covariance);

/* Raises the probes, as far as is affordable, so that the variances are good to about 3%, and their
 * sum times `weights` has a standard error of at most `goal`. Says whether they rose, which changes
 * every estimate. */
zic_status zi_iterative_refine(zi_iterative *self, const double *weights, double goal,
                               bool *refined, zic_error **error);
