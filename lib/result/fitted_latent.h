/* The part of a fit that keeps its latent effects, whatever the method.
 *
 * With z, w standard normal, where the fit's parameters are estimate + root z,
 *
 *     u = mean + root z + spread w + N(0, H^-1 under the terms' constraints).
 *
 * A method may leave out the spread or H. Everything comes from the fit's pool. */
#pragma once

#include "base/random.h"
#include "latent/latent.h"
#include "result/fit.h"

typedef struct {
    const char *level, *name;
    int32_t term, part;
} zi_effect_name;

typedef struct zi_fitted_latent {
    zi_terms terms;
    zi_effect_name *names;
    double *hyper;      /* in the terms' working coordinates */
    double *hyper_root; /* hyper_count by fit->covariance.rank */
    double *mean, *sd;  /* `sd` is that of the whole sum, for the user's effects */
    double *root;       /* terms.size by fit->covariance.rank */
    int64_t spread_rank;
    double *spread; /* terms.size by spread_rank */
    zi_pattern pattern;
    double *hessian;              /* NULL for none */
    bool clip_negative_curvature; /* as in zi_laplace */
    int32_t nodes;                /* of a quadrature, for each effect */
} zi_fitted_latent;

/* After zi_fit_lay_out, once fit->covariance.rank is set: names the hyperparameters, sets their
 * ranges, and creates fit->latent with zeroed hyper, hyper_root, mean, sd and root for the method
 * to fill. `terms` lie in the fit's pool. */
zic_status zi_fit_add_latent(zic_fit *fit, const zi_terms *terms, zic_error **error);

/* Copies H into the fit. */
zic_status zi_fit_set_latent_hessian(zic_fit *fit, const zi_pattern *pattern, const double *hessian,
                                     zic_error **error);

/* NULL if memory ran out. Loading sets fit->latent, and needs the rest of the fit in place. */
json_t *zi_fitted_latent_save(const zic_fit *fit);
zic_status zi_fitted_latent_load(zic_fit *fit, const json_t *saved, zic_error **error);

/* What the effects add to the predictors of a design's rows. Immutable, so threads may share it. */
typedef struct zi_row_effects zi_row_effects;

typedef struct {
    double mean[ZI_DESIGN_PARTS];
    /* The covariance of the error in `mean`, beyond that which follows the parameters. */
    double error[ZI_DESIGN_PARTS][ZI_DESIGN_PARTS];
    /* The covariance of what no data have seen, as in a new group: average over it. */
    double unseen[ZI_DESIGN_PARTS][ZI_DESIGN_PARTS];
} zi_row_effect;

/* Bits. */
enum {
    ZI_EFFECTS_ALL_NEW = 1, /* no level is a fitted one, so all is unseen: the population */
    ZI_EFFECTS_ERRORS = 2   /* fill `error`, which costs a factorisation */
};

/* `hyper` is NULL for the fitted values; move it along hyper_root to differentiate `unseen`. */
zic_status zi_row_effects_new(zi_pool *pool, const zic_fit *fit, const zic_design *design,
                              const double *hyper, unsigned options, zi_row_effects **effects,
                              zic_error **error);

/* The same for a map of some of the terms, which is borrowed. */
zic_status zi_row_effects_of_map(zi_pool *pool, const zic_fit *fit, const zi_map *map, int64_t rows,
                                 bool errors, zi_row_effects **effects, zic_error **error);

/* `loadings`, if not NULL, gains d mean / dz: fit->covariance.rank values for each of the three
 * parts. */
void zi_row_effects_at(const zi_row_effects *effects, int64_t row, zi_row_effect *effect,
                       double *loadings);

/* Adds Z effects, for one draw of a posterior, to the predictors of `count` rows from `first`.
 * Incomplete rows may get anything. */
void zi_row_effects_add_draw(const zi_row_effects *self, const float *effects, int64_t first,
                             int count, double (*predictor)[ZI_STRIDE]);

/* Draws effects for a design's rows. One thread's. */
typedef struct zi_effect_sampler zi_effect_sampler;

/* With `all_new` every effect is drawn afresh from its prior. Otherwise the fitted ones stay at
 * `effects`, and only the unseen are drawn. `hyper` and `effects` are NULL for the fitted values.
 */
zic_status zi_effect_sampler_new(zi_pool *pool, const zic_fit *fit, const zic_design *design,
                                 const double *hyper, const double *effects, bool all_new,
                                 zi_effect_sampler **sampler, zic_error **error);

/* Adds one draw to each part's predictor, by the design's rows. A part may be NULL. */
void zi_effect_sampler_draw(zi_effect_sampler *sampler, zi_random *random,
                            double *const predictors[ZI_DESIGN_PARTS]);

/* The marginal log-likelihood of a Laplace or quadrature fit, by independent group. */
typedef struct {
    int64_t count;
    int64_t *of_row; /* by the design's rows; -1 for those not fitted */
    double *loglik;  /* sums to the fit's */
    double *scores;  /* if asked for: count by fit->covariance.rank, the derivatives in z */
} zi_group_logliks;

/* `design` is the one that was fitted. Crossed terms, or a field, leave a single group. */
zic_status zi_fit_group_logliks(const zic_fit *fit, const zic_design *design, bool scores,
                                zi_team *team, zi_pool *pool, zi_group_logliks *groups,
                                zic_error **error);
