/* What the files of the Laplace engine share. */
#pragma once

#include "latent/assembly.h"
#include "method/laplace/laplace.h"

enum {
    ZI_PART_PAIRS = ZI_DESIGN_PARTS * ZI_DESIGN_PARTS
};

/* A block's derivatives, times its rows' weights. Arrays are NULL where they are 0. */
typedef struct {
    double value, variance_inflation;
    double *slope[ZI_PREDICTORS];
    double *w[ZI_PREDICTORS][ZI_PREDICTORS]; /* minus the second derivatives, for a <= b */
    double *storage;
} zi_laplace_block;

/* What the gradient needs of the effects' distribution. The Laplace approximation has H^-1 for both
 * matrices, and no shift. */
typedef struct {
    double *rows;  /* -2 df/dH, on H's pattern */
    double *prior; /* that, plus E u u' less its value at the mode */
    double *shift; /* E u less the mode; may be NULL */
} zi_laplace_moments;

struct zi_laplace_state {
    zi_laplace_moments moments;
    struct zi_adaptive_quadrature *quadrature; /* made on demand */
    struct zi_propagation *propagation;        /* the same */
    bool may_iterate;
    struct zi_copies *copies; /* the same */
    zi_assembly assembly;
    zi_laplace_block *blocks;
    zi_block_work *work;
    zi_count_table table;
    const zi_count_table *tabulated;
    int entering_count, entering[ZI_DESIGN_PARTS];

    double *x, *mode_x; /* the point of this evaluation, and that of `mode` */
    int done;           /* the ZI_WANT that is known at x, or -1 */
    bool has_factor, has_covariance, has_sensitivity, has_information, can_predict, was_clipped;
    double value, *gradient;

    /* The search for the mode: its point, log p(y, u), and that's gradient and minus Hessian. */
    double *u, joint, *residual, *curvature;
    double *step, *origin, *cg[3];
    double *cross, *sensitivity; /* size columns each; allocated on demand */
    double *information;         /* the rough one; allocated on demand */
    zi_factor *curvature_factor; /* for the sensitivity when clipped; made on demand */
    zi_factor **prior_factors;   /* for terms that cannot solve; made on demand */
};

/* Evaluates the rows at state->x and state->u, and sets `joint`. */
zic_status zi_laplace_visit(zi_laplace *laplace, zic_error **error);

/* After a visit: sets `residual` and `curvature`. */
void zi_laplace_assemble(zi_laplace *laplace);

/* After a visit: gradient += Z' slopes, and h += Z' W Z. */
void zi_laplace_add_rows(const zi_laplace *laplace, double *gradient, double *h);

/* After a visit: sets a matrix to X' W X in its first coordinates, and to 0 in any others. */
void zi_laplace_sum_fixed(const zi_laplace *laplace, const zi_information *matrix);

/* After a visit: H with only the positive part of each row's W. */
void zi_laplace_assemble_clipped(const zi_laplace *laplace, double *h);

/* Turns a block's row covariances, the derivatives of log det H in the clipped W, into those in W,
 * and adds to its slopes what the clipping owes to the scores. */
void zi_laplace_pull_back_clipping(const zi_laplace *laplace, int64_t b, const zi_jet *jet,
                                   double (*covariance)[ZI_STRIDE]);

/* Adds d(-log det H / 2) / d predictor to the blocks' slopes, and sets `variance_inflation`. */
zic_status zi_laplace_visit_determinant(zi_laplace *laplace, zic_error **error);

/* Moves state->u to the mode, and leaves H factorised there. */
zic_status zi_laplace_find_mode(zi_laplace *laplace, bool *found, zic_error **error);

/* At the mode: x becomes curvature^-1 x, which differs from H^-1 x when clipped. */
void zi_laplace_solve(zi_laplace *laplace, int64_t columns, double *x);

zic_status zi_laplace_information(zi_laplace *laplace, double *information, zic_error **error);

/* At the mode: turns the value, the moments and the blocks' slopes into the quadrature's. */
zic_status zi_quadrature_correct(zi_laplace *laplace, zic_error **error);

/* Adds what takes the place of each group's rows at the mode. */
void zi_quadrature_add_shares(const zi_laplace *laplace, double *shares);

/* In place of zi_laplace_find_mode: moves state->u to the mean, with the sites' H factorised and
 * inverted there, and leaves the rows' expected scores and values in the blocks and in `joint`. */
zic_status zi_propagation_run(zi_laplace *laplace, bool *found, zic_error **error);

/* Adds what takes the place of each cell's rows at the mode. */
void zi_propagation_add_shares(const zi_laplace *laplace, double *shares);

/* The workspace of one of the model's tasks. */
static inline zi_block_work *zi_laplace_work(const zi_laplace *laplace, int64_t task, int worker)
{
    return &laplace->state
                ->work[laplace->team->size <= zi_blocked_rows_tasks(laplace->latent->model) ? worker
                                                                                            : task];
}

/* After the gradient: -2 df/dQ, but for log det Q, at entry e of a term, which lies in column j. */
static inline double zi_laplace_moment(const zi_laplace *laplace, int64_t t, int32_t j, int32_t e)
{
    const zi_terms *terms = laplace->latent->terms;
    const double *u = laplace->mode + terms->first_effect[t],
                 *a = laplace->skew_shift + terms->first_effect[t];
    int32_t i = terms->terms[t].pattern.row[e];
    return laplace->state->moments.prior[laplace->state->assembly.term_places[t][e]] + u[i] * u[j] +
           a[i] * u[j] + u[i] * a[j];
}

static inline bool zi_has_inflated_zeros(const zi_blocked_rows *model, int64_t block)
{
    return model->kernel.law.zeros == ZIC_ZEROS_INFLATED &&
           model->blocks[block].row_class == ZI_ROWS_BELOW;
}

static inline double *zi_laplace_w(const zi_laplace_block *block, int a, int b)
{
    return a <= b ? block->w[a][b] : block->w[b][a];
}
