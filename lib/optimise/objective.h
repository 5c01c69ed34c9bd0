/* A function to maximise, as optimisers see it. */
#pragma once

#include "linalg/information.h"

#include <stdbool.h>

/* What an evaluation fills in; each includes those before it. */
enum {
    ZI_WANT_VALUE,
    ZI_WANT_GRADIENT,
    ZI_WANT_INFORMATION,         /* minus the Hessian */
    ZI_WANT_COMPLETE_INFORMATION /* EM's instead: as if structural zeros were observed */
};

typedef struct {
    double value, *gradient;
    zi_information information; /* dense, or with a pattern that the objective is known to have */
} zi_derivatives;

typedef struct {
    int64_t size;
    const bool *frozen;      /* coordinates that stay put; may be NULL */
    double information_cost; /* an evaluation with information, in evaluations of the gradient */
    void *context;
    /* A value that is NaN or minus infinity is not an error: the point is just rejected. */
    zic_status (*evaluate)(void *context, const double *x, int want, zi_derivatives *result,
                           zic_error **error);
    /* An evaluation sets this to end the search, unconverged and at its last accepted point. May be
     * NULL. */
    const bool *halt;
    double value_error; /* how far the value may stray from the integral of the gradient */
} zi_objective;

static inline bool zi_objective_is_halted(const zi_objective *objective)
{
    return objective->halt && *objective->halt;
}
