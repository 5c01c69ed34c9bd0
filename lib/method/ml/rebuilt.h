/* A fit's rows, laid out again from the design that it was made from. */
#pragma once

#include "result/fit.h"

typedef struct {
    zi_pool pool;
    const zic_design *design; /* after zi_fit_adapt_design */
    zi_blocked_rows model;
    zi_pass pass; /* its pool serves for whatever should live as long */
    double *x;    /* the fit's coefficients in working coordinates */
} zi_rebuilt;

/* Fails unless the design has the fit's rows and columns. Free it even after a failure. */
zic_status zi_rebuilt_init(zi_rebuilt *rebuilt, const zic_fit *fit, const zic_design *design,
                           zi_team *team, zic_error **error);
void zi_rebuilt_free(zi_rebuilt *rebuilt);

/* The same, but that it does not refuse absorbed factors: the model holds their effects as offsets.
 */
zic_status zi_rebuilt_init_holding(zi_rebuilt *rebuilt, const zic_fit *fit,
                                   const zic_design *design, zi_team *team, zic_error **error);

/* That check alone. */
zic_status zi_fit_check_design(const zic_fit *fit, const zic_design *design, zi_team *team,
                               zic_error **error);

/* The fit's coefficients, then any working hyperparameters, in the coordinates of a model that the
 * caller has; and their covariance, which is dense. The caller checks the pool. */
double *zi_fit_working_point(const zic_fit *fit, const zi_standardisation *basis, zi_pool *pool);
zi_covariance zi_fit_working_covariance(const zic_fit *fit, const zi_standardisation *basis,
                                        zi_pool *pool);

/* The fit as it was before any robust errors. */
static inline const zic_fit *zi_fit_model_based(const zic_fit *fit)
{
    return fit->model_based ? fit->model_based : fit;
}

/* Fails unless the fit is a maximum of the likelihood. `what` begins the message. */
zic_status zi_fit_require_maximum(const zic_fit *fit, const char *what, zic_error **error);

/* The fit's spec with the threads, seed and progress of `given`, which may be NULL. */
zic_spec zi_fit_call_spec(const zic_fit *fit, const zic_spec *given);
