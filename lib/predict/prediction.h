/* The inside of a prediction. */
#pragma once

#include "result/fit.h"

#include <zicount/check.h>

struct zic_prediction {
    zi_pool pool; /* empty unless this is a handle */
    const zic_fit *fit;
    const zic_design *design; /* as the caller gave it; each pass adapts it to the fit */
    zic_spec spec;            /* for its threads, seed and progress callback */
    zi_kernel kernel;
    int32_t groups;
    int32_t *named; /* a ZIC_GROUPS value for each latent term; NULL unless this is a handle */
    bool every_term_is_grouped; /* `groups` applies to structural terms too */
    double level;
    zi_team *team; /* the caller's, or NULL for one that lasts a call */
};

/* Checks that the design suits the fit. `spec` may be NULL. Nothing needs freeing. */
zic_status zi_prediction_init(zic_prediction *prediction, const zic_fit *fit,
                              const zic_design *design, const zic_spec *spec, zic_error **error);

/* Its check of the rows' trials, for a family that has them. */
zic_status zi_prediction_check_trials(const zic_fit *fit, const zic_design *design,
                                      zic_error **error);

/* Refuses a fit to arrays. */
zic_status zi_fit_require_formula(const zic_fit *fit, zic_error **error);

/* The same prediction for other rows. */
zic_status zi_prediction_move(const zic_prediction *prediction, const zic_design *design,
                              zic_prediction *moved, zic_error **error);

/* Whether the fit is a posterior without draws, which predictions take to be normal. */
static inline bool zi_fit_is_gaussian(const zic_fit *fit)
{
    return fit->kind == ZIC_FIT_APPROXIMATE_POSTERIOR;
}
