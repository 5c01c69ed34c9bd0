/* Integrals over the predictors of each row.
 *
 * Under the normal approximation a row's predictors have a normal marginal, in which the row's own
 * log-likelihood l is its quadratic q at the mode. Weighting that normal by exp(l - q) restores the
 * true likelihood, as one step of expectation propagation does (Minka 2001), and a product rule
 * integrates over the result. */
#pragma once

#include "method/laplace/laplace.h"

/* The normal approximation at one point. The coefficients may be uncertain too, along `rank`
 * independent axes; each axis is stretched by `axis_sd` beyond what the curvature gives. */
typedef struct {
    const zi_laplace *laplace; /* after its gradient at `x` */
    const double *x;
    const zi_count_table *table;
    int64_t rank;
    /* With any axes, as in zi_inla_conditional. */
    const double *mean, *effect_mean, *root, *effect_root, *axis_sd;
} zi_normal_approximation;

enum {
    ZI_MOST_ROW_NODES = 21 /* for each predictor */
};

typedef struct {
    int count;
    double z[ZI_MOST_ROW_NODES], log_weight[ZI_MOST_ROW_NODES];
} zi_row_rule;

/* One thread's, for one block at a time. Predictors are numbered by their place in `used`. */
typedef struct {
    zi_block_work *work;
    const zi_blocked_rows *model;
    zi_rows rows;
    const double *weight;
    int padded, nodes, count, used[ZI_PREDICTORS];
    zi_row_rule rules[ZI_PREDICTORS];

    /* The normal is mode + offset + root z, with a lower triangular root. */
    double mode[ZI_PREDICTORS][ZI_STRIDE], offset[ZI_PREDICTORS][ZI_STRIDE];
    double root[ZI_PREDICTORS][ZI_PREDICTORS][ZI_STRIDE];
    /* l and its derivatives at the mode; `second` is a lower triangle. */
    double value[ZI_STRIDE], first[ZI_PREDICTORS][ZI_STRIDE];
    double second[ZI_PREDICTORS][ZI_PREDICTORS][ZI_STRIDE];
    /* The positive part of the diagonal of `second`, where a clipped H leaves that out of q. */
    double clipped[ZI_PREDICTORS][ZI_STRIDE];
    /* The gradient of -log det H / 2 through this row: sum(V_cd l_acd) / 2, for its covariance V.
     */
    double determinant_gradient[ZI_PREDICTORS][ZI_STRIDE];

    /* At the present node: its distance from the mode, and its mass. `total` sums the masses. */
    double step[ZI_PREDICTORS][ZI_STRIDE], mass[ZI_STRIDE], total[ZI_STRIDE];
} zi_row_quadrature;

/* Scratch for the tasks of a pass over the model's blocks. NULL if the pool fails. */
zi_row_quadrature *zi_row_quadrature_new(zi_pool *pool, const zi_laplace *laplace);

/* One task's part of that scratch. */
zi_row_quadrature *zi_row_quadrature_of(zi_row_quadrature *all, const zi_laplace *laplace,
                                        int64_t task, int worker);

void zi_row_quadrature_start(zi_row_quadrature *quadrature, const zi_normal_approximation *normal,
                             int64_t block);

/* Evaluates the rows at one node, with derivatives up to `order`. */
const zi_jet *zi_row_quadrature_visit(zi_row_quadrature *quadrature, int node, int order);

/* After every node: log of the integral of a row's weighted likelihood over the distribution that
 * the other rows give its predictors. NaN if that distribution is improper. */
double zi_row_quadrature_left_out(const zi_row_quadrature *quadrature, int row);

static inline double *zi_lower_entry(double (*matrix)[ZI_PREDICTORS][ZI_STRIDE], int a, int c)
{
    return a >= c ? matrix[a][c] : matrix[c][a];
}

static inline void zi_copy_derivative(const zi_jet *jet, int slot, int rows, double *target)
{
    if (zi_jet_get(jet, slot))
        zi_copy(target, jet->at[slot], rows);
    else
        zi_fill(target, 0, rows);
}
