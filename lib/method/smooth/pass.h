/* The log-likelihood of a model with smooths, as a function of its fixed coordinates and effects,
 * in one sweep over the rows. */
#pragma once

#include "likelihood/block.h"
#include "method/smooth/columns.h"
#include "optimise/objective.h"

typedef struct {
    zi_smooth_columns columns;
    zi_team *team;
    bool *aliased;
    bool sampled;   /* the weights are sampling weights */
    int64_t sweeps; /* over the rows, so far */
    /* The last information serves until a coordinate has moved this far. The caller's to set. */
    double information_reach;
    double *known_x; /* where that was found */
    /* The rest is private. */
    int64_t tasks, stride, busy_tasks;
    struct zi_smooth_worker *workers;
    zi_derivatives *sums;
    double *coefficients; /* the effects, as the table of each smooth */
    zi_count_table table;
    const zi_count_table *tabulated;
    const double *x;
    int order;
    /* A search repeats its evaluations after each change of penalty, so two are kept: the last with
     * information, and the last of all if it had none. */
    zi_derivatives known;
    bool has_last;
    double *last_x;
} zi_smooth_pass;

zic_status zi_smooth_pass_init(zi_smooth_pass *pass, zi_pool *pool, const zi_blocked_rows *model,
                               const zi_terms *terms, const zic_design *design, zi_team *team,
                               zic_error **error);

/* Makes evaluations estimate their sums from one block in `stride`; 1 restores them all. */
void zi_smooth_pass_subsample(zi_smooth_pass *pass, int64_t stride);

zi_objective zi_smooth_pass_objective(zi_smooth_pass *pass);

/* The gradient at x of tr(V H), where H is the information and V a constant matrix. For the inverse
 * of a penalised information, that is the gradient of its log determinant. */
zic_status zi_smooth_pass_trace_gradient(zi_smooth_pass *pass, const double *x, const double *v,
                                         double *gradient, zic_error **error);

/* The sum at x of the rows' squared scores over that of their information, in the predictors that
 * have smooths. It is about 1 for a right likelihood. */
double zi_smooth_pass_scale(zi_smooth_pass *pass, const double *x);

/* After zi_smooth_pass_move, a block's log-densities at `x` with derivatives up to `order`. They
 * last until the next call. */
void zi_smooth_pass_move(zi_smooth_pass *pass, const double *x, int order);
const zi_jet *zi_smooth_pass_block(const zi_smooth_pass *pass, int64_t block);
