/* What the files of the quadrature share. */
#pragma once

#include "method/laplace/state.h"
#include "method/quadrature/quadrature.h"

enum {
    ZI_EFFECTS = ZI_MOST_QUADRATURE_EFFECTS
};

/* The product rule. Arrays are padded to `stride` with nodes of no weight. */
typedef struct {
    int width, count, stride;
    double *t[ZI_EFFECTS];
    double *log_weight; /* log w + |t|^2 / 2 */
} zi_rule;

/* One group, in the coordinates t. Matrices are by row, then column. */
typedef struct {
    double root[ZI_EFFECTS][ZI_EFFECTS];                           /* C, lower triangular */
    double prior_slope[ZI_EFFECTS], prior[ZI_EFFECTS][ZI_EFFECTS]; /* C' Q m and C' Q C */
    double mean[ZI_EFFECTS], square[ZI_EFFECTS][ZI_EFFECTS];       /* E t and E t t' */
    double score[ZI_EFFECTS][ZI_EFFECTS]; /* E (the rows' gradient in t) t' */
} zi_quadrature_group;

/* One thread's. A piece is a run of rows at every node, as the kernel's arrays. */
typedef struct {
    zi_quadrature_group *groups;
    double *chance; /* by group and node: first the log of the term, then its share of the sum */
    double *y, *trials, *predictor[ZI_PREDICTORS], *value, *slope[ZI_PREDICTORS];
    zi_kernel_work kernel;
} zi_quadrature_work;

/* A row, in the order of the batches: the model's order would miss the cache at every row. */
typedef struct {
    int64_t slot, group; /* the group within its batch */
    double y, weight;
    union {
        double centre[ZI_PREDICTORS]; /* the predictors at the mode, on the way in */
        double slope[ZI_PREDICTORS];  /* the expected slopes, on the way out */
    };
} zi_quadrature_row;

/* A batch is a run of groups, with its rows from rows[0] to rows[ZI_ROW_CLASSES] by class. */
typedef struct {
    int32_t first, end;
    int64_t rows[ZI_ROW_CLASSES + 1];
} zi_quadrature_batch;

typedef struct zi_quadrature {
    zi_pool rule_pool; /* of all that depends on the number of nodes */
    const zi_laplace *laplace;
    zi_rule rule;
    int32_t groups;

    double q[ZI_EFFECTS][ZI_EFFECTS];
    /* Effect e of group g is first[e] + g step[e], and has link e. */
    int32_t first[ZI_EFFECTS], step[ZI_EFFECTS];

    int64_t batch_count, piece_rows, task_batches, *row_of_slot;
    zi_quadrature_row *rows;
    zi_quadrature_batch *batches;
    zi_quadrature_work *work;

    double *log_sum; /* by group, with the prior relative to its value at the mode */
    zi_laplace_moments moments;
} zi_quadrature;

static inline int64_t zi_quadrature_tasks(const zi_quadrature *self)
{
    return (self->batch_count + self->task_batches - 1) / self->task_batches;
}

/* The part that is compiled for each instruction set. From the groups' root, prior_slope and prior,
 * it finds the rest, their log_sum, and the rows' slopes. */
typedef struct {
    void (*integrate)(const zi_quadrature *self, const zi_quadrature_batch *batch,
                      zi_quadrature_work *work);
} zi_quadrature_ops;

ZI_ISA_DECLARE(zi_quadrature_ops, zi_quadrature_ops);
