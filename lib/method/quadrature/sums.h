/* Sums over Gauss-Hermite nodes of the likelihood of groups of rows, each in a few coordinates t of
 * its own. Adaptive quadrature and expectation propagation differ only in how they choose those. */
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
    double root[ZI_EFFECTS][ZI_EFFECTS]; /* C, lower triangular */
    double prior_slope[ZI_EFFECTS],
        prior[ZI_EFFECTS][ZI_EFFECTS]; /* of minus the log of the other factor */
    double mean[ZI_EFFECTS], square[ZI_EFFECTS][ZI_EFFECTS]; /* E t and E t t' */
    double score[ZI_EFFECTS][ZI_EFFECTS];                    /* E (the rows' gradient in t) t' */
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

/* What is integrated. C t moves a group's predictors through the `width` columns. */
typedef struct {
    int32_t groups;
    const int32_t *group_of_slot;
    int width;
    const zi_z_column *columns; /* their indices are not read */
    /* Called from any thread. The first sets a group's root, prior_slope and prior, and the second
     * reads the rest. */
    void *owner;
    void (*enter)(void *owner, int32_t g, zi_quadrature_group *group);
    void (*leave)(void *owner, int32_t g, const zi_quadrature_group *group);
} zi_quadrature_task;

/* It must not be moved. */
typedef struct {
    zi_quadrature_task task;
    zi_pool rule_pool; /* of all that depends on the number of nodes */
    const zi_laplace *laplace;
    zi_rule rule;
    int64_t batch_count, piece_rows, task_batches, *row_of_slot;
    zi_quadrature_row *rows;
    zi_quadrature_batch *batches;
    zi_quadrature_work *work;

    double *log_sum; /* by group, with the prior relative to its value at the mode */
} zi_quadrature;

/* In the engine's pool, which the caller checks. */
void zi_quadrature_init(zi_quadrature *self, zi_laplace *laplace, zi_quadrature_task task);

/* A product rule with nodes[j] in coordinate j. */
zic_status zi_quadrature_set_rule(zi_quadrature *self, const int *nodes, zic_error **error);

/* About the predictors at the engine's state->x and state->u. */
zic_status zi_quadrature_integrate(zi_quadrature *self, zic_error **error);

/* After that: the sum of log_sum, and the rows' expected slopes in the engine's blocks. */
double zi_quadrature_total(const zi_quadrature *self);
zic_status zi_quadrature_give_slopes(zi_quadrature *self, zic_error **error);

/* The part that is compiled for each instruction set. From the groups' root, prior_slope and prior,
 * it finds the rest, their log_sum, and the rows' slopes. */
typedef struct {
    void (*integrate)(const zi_quadrature *self, const zi_quadrature_batch *batch,
                      zi_quadrature_work *work);
} zi_quadrature_ops;

ZI_ISA_DECLARE(zi_quadrature_ops, zi_quadrature_ops);
