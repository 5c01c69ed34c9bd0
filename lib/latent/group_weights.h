/* Sampling weights at each level of a mixed model. The marginal log-likelihood becomes the
 * pseudo-likelihood of Rabe-Hesketh and Skrondal (2006). For rows i in groups j in groups k,
 *
 *     sum_k w_k log integral prod_j [integral prod_i p(y_i | u, v)^w_i|j p(u) du]^w_j|k p(v) dv.
 *
 * So an inner group stands for c copies of itself, where c is the product of its weight and those
 * of the inner groups around it. Its rows then count c times, and so does its prior once its
 * effects are measured in units of 1 / sqrt(c). The determinant's share is in
 * method/laplace/copies.h. */
#pragma once

#include "latent/groups.h"

typedef struct zi_group_weights {
    zi_blocked_rows *model;
    const double *by_slot, *by_effect; /* of the independent groups */
    double mean_row_weight;            /* as scaled within the innermost groups */

    /* The rest is set if there are inner levels. */
    zi_inner_levels inner;
    const double **copies; /* by level and slot */
    const double *copies_by_effect;
    zi_z_column *plain_columns, *scaled_columns;
} zi_group_weights;

/* The product of the weights of the groups that hold a slot. */
static inline double zi_group_weight(const zi_group_weights *weights, int64_t slot)
{
    return weights->by_slot[slot] * (weights->copies ? weights->copies[0][slot] : 1);
}
