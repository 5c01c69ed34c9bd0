/* The covariance of the terms that have few effects, as a sum of phi_h E_h near its estimate. */
#pragma once

#include "result/fit.h"
#include "terms/terms.h"

/* One phi_h. For groups it is an entry of their covariance matrix. For a field it is the variance,
 * or another hyperparameter in its working coordinate. */
typedef struct {
    const zi_term *term;
    const zi_hyper *hyper;
    const zi_precision *q;
    int64_t index; /* of the term */
    int64_t place; /* of the hyperparameter among the model's */
    int64_t first; /* of the term's effects among the chosen ones */
    bool at_limit; /* its variance is, so that the likelihood's own score need not be 0 */
    /* For a field, its covariance and E_h, both dense. NULL for groups. */
    const double *covariance, *slope;
} zi_variance_component;

typedef struct {
    int64_t effect_count, *effects; /* the chosen effects, by their places in the model */
    int64_t count;
    zi_variance_component *list;
} zi_variance_components;

/* `q` and `confounded` are by term. A fit without such terms gets no components. */
zic_status zi_variance_components_choose(zi_variance_components *chosen, zi_pool *pool,
                                         const zic_fit *fit, const zi_terms *terms,
                                         const zi_precision *q, const bool *confounded,
                                         zic_error **error);

/* y = E x, for `columns` columns over the `effects` chosen effects. */
void zi_variance_component_apply(const zi_variance_component *e, int64_t effects, int64_t columns,
                                 const double *x, double *y);

/* tr(E M), for a symmetric M over the chosen effects. */
double zi_variance_component_trace(const zi_variance_component *e, int64_t effects,
                                   const double *matrix);

/* y = S x over the term's own effects, where S is their covariance. */
void zi_variance_component_covary(const zi_variance_component *e, const double *x, double *y);

/* Whether phi_h is a variance, and not a covariance, a correlation or a range. */
static inline bool zi_component_is_variance(const zi_variance_component *e)
{
    return e->slope ? e->hyper == e->term->hypers : e->hyper->row == e->hyper->column;
}
