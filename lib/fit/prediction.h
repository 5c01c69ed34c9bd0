/* The inside of a prediction. */
#pragma once

#include "fit/fit.h"

#include <zicount/check.h>

struct zic_prediction {
    zi_pool pool; /* empty unless this is a handle */
    const zic_fit *fit;
    const zic_design *design;
    zic_spec spec; /* for its threads, seed and progress callback */
    zi_kernel kernel;
    int32_t groups;
    double level;
    zi_team *team; /* the caller's, or NULL for one that lasts a call */
};

/* Checks that the design suits the fit. `spec` may be NULL. Nothing needs freeing. */
zic_status zi_prediction_init(zic_prediction *prediction, const zic_fit *fit,
                              const zic_design *design, const zic_spec *spec, zic_error **error);

/* The same prediction for other rows. */
zic_status zi_prediction_move(const zic_prediction *prediction, const zic_design *design,
                              zic_prediction *moved, zic_error **error);

/* Whether the fit is a posterior without draws, which predictions take to be normal. */
static inline bool zi_fit_is_gaussian(const zic_fit *fit)
{
    return fit->quantiles && !fit->posterior;
}

/* The row's weight, or 0 if it has no response. */
static inline double zi_observed_weight(const zic_design *design, int64_t row)
{
    return __builtin_isnan(zi_vector_at(design->response, row, 0))
               ? 0
               : zi_vector_at(design->weights, row, 1);
}
