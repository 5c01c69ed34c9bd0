/* What prediction, simulation and saving ask of a fit's latent terms.
 *
 * A level is known if the fit says anything of its effect: a fitted group, and any place or time of
 * a field, which is interpolated or forecast. An unseen level of a grouping factor is unknown.
 *
 * Write the fit's parameters as estimate + root u, with u standard normal. A row's known effects
 * in predictor k are then mean_k + loadings_k' u + e_k, with e independent of u.
 *
 * Block calls cover rows first to first + count - 1, with count <= ZI_BLOCK. They add to arrays
 * that the caller has set, skip incomplete rows, cannot fail, and may run on several threads. */
#pragma once

#include "base/json.h"
#include "base/random.h"
#include "fit/fit.h"

/* Symmetric matrices over the three design parts keep their entries a <= b at ZI_PAIR(a, b). */
#define ZI_PAIR(a, b) ((b) * ((b) + 1) / 2 + (a))
enum {
    ZI_PART_PAIRS = 6
};

/* A fit's latent terms matched to the rows of a design. It is immutable. */
typedef struct zi_latent_rows zi_latent_rows;

/* Fails if the design's latent terms are not those of the fit. Everything comes from `pool`. */
zic_status zi_latent_rows_new(const zic_fit *fit, const zic_design *design, zi_pool *pool,
                              const zi_latent_rows **rows, zic_error **error);

/* Adds the known effects. `effects` is one posterior draw of them, or NULL for their estimates. */
void zi_latent_rows_add_known(const zi_latent_rows *rows, const double *effects, int64_t first,
                              int count, double (*predictor)[ZI_STRIDE]);

/* Adds the covariance of e, and loading r of predictor k to loadings[k * fit->rank + r]. It is not
 * called for a fit with draws. */
void zi_latent_rows_add_errors(const zi_latent_rows *rows, int64_t first, int count,
                               double (*covariance)[ZI_STRIDE], double (*loadings)[ZI_STRIDE]);

/* Adds the covariance of the effects that zi_latent_rows_add_known leaves out: unknown levels and
 * the innovations of a forecast or interpolation. With `all`, adds the prior covariance of every
 * effect instead. `parameters` is laid out as fit->estimate. */
void zi_latent_rows_add_prior(const zi_latent_rows *rows, const double *parameters, bool all,
                              int64_t first, int count, double (*covariance)[ZI_STRIDE]);

/* Draws those same effects jointly, so that rows of one level share theirs, and adds them to
 * shift[part * design->rows + row]. May run on several threads. */
zic_status zi_latent_rows_draw(const zi_latent_rows *rows, const double *parameters, bool all,
                               zi_random *random, double *shift, zic_error **error);

/* fit->latent as JSON, and back into a fit whose recipe and parameters have been read. */
json_t *zi_fitted_latent_to_json(const zic_fit *fit);
zic_status zi_fitted_latent_from_json(zic_fit *fit, const json_t *json, zic_error **error);
