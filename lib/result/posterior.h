/* The draws that a fit keeps. */
#pragma once

#include "base/json.h"
#include "result/fit.h"

#include <jansson.h>

#include <zicount/posterior.h>

enum {
    ZI_SAMPLER_VALUES = ZIC_SAMPLER_ENERGY + 1
};

/* Draw d of chain c has the number c * draws + d, below `total`. */
typedef struct zi_posterior {
    int64_t chains, draws, total;
    double *parameters; /* `total` for each of the fit's parameters, on the user's scale */
    double *sampler;    /* `total` for each ZIC_SAMPLER value */

    /* Predictions average over `joint_count` draws, spread evenly over all, that also keep the
     * latent part: working hyperparameters, and effects in the latent interface's order. */
    int64_t joint_count, hyper_count, effect_count;
    int64_t *joint; /* each one's number among all the draws */
    double *hypers; /* `hyper_count` for each joint draw */
    float *effects; /* `effect_count` for each joint draw */
} zi_posterior;

/* Copies joint draw k: the fit's `size` parameters (0 if aliased), then `hyper_count` and
 * `effect_count` values. Any array may be NULL. */
void zi_posterior_joint_draw(const zic_fit *fit, int64_t k, double *parameters, double *hypers,
                             double *effects);

/* `count` quantiles of sorted draws, at equal steps of probability from 0 to 1. */
void zi_sorted_quantiles(int64_t total, const double *sorted, int64_t count, double *quantiles);

/* The fit's draws as a new JSON object; NULL if memory fails. */
json_t *zi_posterior_to_json(const zic_fit *fit);

/* Validates that object and sets fit->posterior, once the fit has its parameters and latent part.
 */
zic_status zi_posterior_from_json(zic_fit *fit, const json_t *json, zic_error **error);
