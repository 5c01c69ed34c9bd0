/* The products of one block of a model with coefficients and row weights. Every method builds its
 * passes from these. Row arrays are valid as far as zi_padded(count), and 0 in the padding when
 * they are weights. */
#pragma once

#include "likelihood/blocked_rows.h"
#include "optimise/objective.h"

/* Scratch for one thread. */
typedef struct {
    zi_kernel_work kernel;
    double predictor[ZI_PREDICTORS][ZI_STRIDE], weight[ZI_STRIDE], negated[ZI_STRIDE],
        row[ZI_STRIDE], root[ZI_STRIDE];
    double *weighted;
} zi_block_work;

/* An array of `count` workspaces; NULL if the pool fails. */
zi_block_work *zi_block_work_new(zi_pool *pool, const zi_blocked_rows *model, int64_t count);

/* target += X coefficients, for one predictor. `working` is the whole parameter vector. */
void zi_block_add_product(const zi_blocked_rows *model, int64_t block, int predictor,
                          const double *working, double *target);

/* The block's rows for the kernel, with offsets and fixed effects in work->predictor, to which a
 * caller may add latent effects. `table` may be NULL. */
zi_rows zi_block_rows(const zi_blocked_rows *model, int64_t block, const double *working,
                      const zi_count_table *table, zi_block_work *work);

/* gradient += X' v, at one predictor's place in the whole vector. */
void zi_block_add_gradient(const zi_blocked_rows *model, int64_t block, int predictor,
                           const double *v, double *gradient);

/* Adds X_b' diag(w) X_a, for predictors a <= b, to a matrix whose first coordinates are the
 * basis's. Only the entries that zi_blocked_rows_finish_matrix reads are valid. */
void zi_block_add_cross(const zi_blocked_rows *model, int64_t block, int a, int b, const double *w,
                        zi_block_work *work, const zi_information *matrix);

/* The same for a = b, into the lower triangle of a matrix over that part alone. */
void zi_block_add_gram(const zi_blocked_rows *model, int64_t block, int predictor, const double *w,
                       zi_block_work *work, const zi_information *gram);

/* Adds the rows' weighted log-densities to the value, and their derivatives up to `order` to the
 * gradient and the information. For order 2 it leaves minus the weights in work->negated. */
void zi_block_add_jet(const zi_blocked_rows *model, int64_t block, const zi_jet *jet, int order,
                      const double *weight, zi_block_work *work, zi_derivatives *sums);

/* Completes a sum of zi_block_add_cross by symmetry. */
void zi_blocked_rows_finish_matrix(const zi_blocked_rows *model, const zi_information *matrix);

/* A table of count terms for the model, to fill with zi_blocked_rows_tabulate. */
zi_count_table zi_blocked_rows_new_table(zi_pool *pool, const zi_blocked_rows *model);

/* Fills the table at `working` and returns it, or NULL if the dispersion varies by row. */
const zi_count_table *zi_blocked_rows_tabulate(const zi_blocked_rows *model, const double *working,
                                               int order, zi_count_table *table,
                                               zi_block_work *work);
