/* The blocked pass: a model's log-likelihood, gradient and information in one sweep over its rows.
 */
#pragma once

#include "likelihood/block.h"
#include "optimise/objective.h"

/* Holds all the memory that evaluations need. Several passes may share a model. */
typedef struct {
    zi_pool pool;
    const zi_blocked_rows *model;
    zi_team *team;
    /* Optional multipliers of the rows' weights, by slot, for resampling. The caller's to set. */
    const double *resampled;
    /* If the caller sets it, an evaluation of the gradient also stores each row's score in each
     * predictor here, without its weight, at zi_scores_at. */
    double *scores;

    /* The rest is private. */
    zi_kernel kernel;
    zi_block_work *work;
    zi_count_table table;
    int64_t most_tasks, tasks, stride, chosen_count, *chosen;
    double class_weight[ZI_ROW_CLASSES];
    zi_derivatives *sums;   /* by task */
    zi_information blocked; /* the first task's, where the caller wants a pattern made dense */
    const zi_count_table *tabulated;
    const double *x;
    int order;
} zi_pass;

static inline double *zi_scores_at(double *scores, int64_t block, int predictor)
{
    return scores + (block * ZI_PREDICTORS + predictor) * ZI_BLOCK;
}

/* Free the pass even after a failure. */
zic_status zi_pass_init(zi_pass *pass, const zi_blocked_rows *model, zi_team *team,
                        zic_error **error);
void zi_pass_free(zi_pass *pass);

/* Makes evaluations estimate their sums from about one block in `stride`; 1 restores them all. */
void zi_pass_subsample(zi_pass *pass, int64_t stride);

zic_status zi_pass_evaluate(zi_pass *pass, const double *working, int want, zi_derivatives *result,
                            zic_error **error);

/* The pass as a function of the working coordinates, with aliased ones frozen. */
zi_objective zi_pass_objective(zi_pass *pass);
