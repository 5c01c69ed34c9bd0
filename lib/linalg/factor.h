/* The sparse Cholesky factor of a precision A, with one symbolic analysis for all its values.
 *
 * With constraints, results are those of N(0, A^-1) given C u = 0, for which a singular A needs
 * anchors. One thread uses a factor at a time, except through the functions that take it as const.
 */
#pragma once

#include "linalg/iterative.h"

typedef struct zi_factor zi_factor;

/* The pool owns the factor. The pattern and constraints are borrowed. `constraints` may be NULL.
 * `order`, a permutation that lists what to eliminate first, is used if it beats minimum degree,
 * and may be NULL. */
zic_status zi_factor_new(zi_pool *pool, const zi_pattern *pattern,
                         const zi_constraints *constraints, const int32_t *order,
                         zi_factor **factor, zic_error **error);

/* The same, but where the factor would fill in and `iterative_order` is not NULL, the methods of
 * iterative.h stand in for it with that order, which is borrowed. The log determinant and the
 * selected inverse are then estimates, and threads can share nothing. */
zic_status zi_factor_new_unless_filled(zi_pool *pool, const zi_pattern *pattern,
                                       const zi_constraints *constraints, const int32_t *order,
                                       const int32_t *iterative_order, zi_factor **factor,
                                       zic_error **error);

/* NULL for a true factor. */
zi_iterative *zi_factor_iterative(const zi_factor *factor);

/* Factorises new values. If they are not positive definite, which is no error, the factor is of no
 * use until the next call. */
zic_status zi_factor_update(zi_factor *factor, const double *values, bool *definite,
                            zic_error **error);

/* log det A; under constraints, log det B' A B for an orthonormal basis B of C u = 0. */
double zi_factor_log_det(const zi_factor *factor);

/* By effect, the terms whose sum is log det A without constraints. */
void zi_factor_log_pivots(const zi_factor *factor, double *pivots);

/* Multiplies `columns` vectors, which lie one after another, by the covariance. */
void zi_factor_solve(zi_factor *factor, int64_t columns, double *x);

/* The same for one step of an iteration, which needs only a few digits. */
void zi_factor_solve_for_step(zi_factor *factor, double *x);

/* The covariance at the pattern's entries. It costs about two factorisations. */
zic_status zi_factor_select_inverse(zi_factor *factor, double *covariance, zic_error **error);

/* The same for the steps of a search: an estimate is then rougher, but smooth in the values. */
zic_status zi_factor_select_for_search(zi_factor *factor, double *covariance, zic_error **error);

/* x becomes R x for op 'N', or R' x for 'T', where R R' is the covariance: 'N' turns standard
 * normals into a draw. `work` holds twice as many doubles as x. */
void zi_factor_apply_root(const zi_factor *factor, char op, double *x, double *work);

/* The order of elimination that was chosen. */
const int32_t *zi_factor_order(const zi_factor *factor);

/* The floating-point operations of a factorisation. */
double zi_factor_operations(const zi_factor *factor);

/* The time of a factorisation, in solves of one vector. */
double zi_factor_cost(const zi_factor *factor);
