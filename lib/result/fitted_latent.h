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
    double *skew;       /* where `mean` is a mode, the conditional mean less that; may be NULL */
    int64_t spread_rank;
    double *spread; /* terms.size by spread_rank */
    zi_pattern pattern;
    double *hessian;                     /* NULL for none */
    bool clip_negative_curvature;        /* as in zi_laplace */
    int32_t nodes;                       /* of a quadrature, for each effect */
    int64_t site_nodes[ZI_DESIGN_PARTS]; /* of expectation propagation, as in zi_laplace */
    double *curves;                      /* as in smooths.h; NULL without smooths */
    double curve_loglik, curve_df;       /* what holding the smooths at their curves has added */
    struct zi_single_rows *single_rows;  /* only in a view, as single_rows.h makes it */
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

/* The marginal log-likelihood of a Laplace or quadrature fit, by independent group. */
typedef struct {
    int64_t count;
    int64_t *of_row; /* by the design's rows; -1 for those not fitted */
    double *loglik;  /* sums to the fit's */
    /* By group, for each of the fit's loadings or each pair of them. */
    double *scores;      /* for ZI_WANT_GRADIENT alone */
    double *information; /* for ZI_WANT_INFORMATION alone */
} zi_group_logliks;

/* `design` is the one that was fitted. Crossed terms, or a field, leave a single group. */
zic_status zi_fit_group_logliks(const zic_fit *fit, const zic_design *design, int want,
                                zi_team *team, zi_pool *pool, zi_group_logliks *groups,
                                zic_error **error);
