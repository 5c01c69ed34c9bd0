/* Errors and intervals that do not rest on the curvature of the likelihood alone.
 *
 * Each call takes the design that the fit was made from. `spec` supplies threads, seed and
 * progress, and may be NULL. `clusters` holds a code from 0 up for each row of the design, as
 * zic_table_codes gives; where rows are independent, pass NULL and a length of 0. */
#ifndef ZICOUNT_UNCERTAINTY_H
#define ZICOUNT_UNCERTAINTY_H

#include <zicount/fit.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Further values for zic_fit_statistic. All are NaN for model-based errors. */
enum {
    ZIC_STATISTIC_ROBUST = 29,    /* 1 if the errors come from a sandwich or a bootstrap */
    ZIC_STATISTIC_CLUSTERS = 30,  /* the clusters that they allow for */
    ZIC_STATISTIC_REPLICATES = 31 /* the bootstrap replicates that they come from */
};

/* Copies a fit, with the sandwich covariance B M B: B is the model's covariance, and M the sum of
 * the scores' outer products over rows or, times G / (G - 1), over G clusters. In a mixed model
 * the independent groups stand in for rows, and each must lie in one cluster. Tests, intervals
 * and predictions from the copy use that covariance. */
zic_status zic_fit_with_sandwich(const zic_fit *fit, const zic_design *design, const zic_spec *spec,
                                 const int32_t *clusters, int64_t length, zic_fit **robust,
                                 zic_error **error);

/* Profile-likelihood intervals at `level` for `count` parameters: those in `indices` or, if that
 * is NULL, all. An end that the likelihood never rules out is infinite, so a separated coefficient
 * gets its one finite bound. An end is NaN if the parameter is aliased or the search failed, and
 * among correlated grouped effects for all but the first standard deviation. Costs about six refits
 * for each parameter. */
zic_status zic_fit_profile_intervals(const zic_fit *fit, const zic_design *design,
                                     const zic_spec *spec, double level, const int64_t *indices,
                                     double *lower, double *upper, int64_t count,
                                     zic_error **error);

/* What a bootstrap draws. */
enum {
    ZIC_RESAMPLE_AUTO = 0,      /* cases, or for a model with latent terms, parametric */
    ZIC_RESAMPLE_CASES = 1,     /* rows or clusters, with replacement */
    ZIC_RESAMPLE_PARAMETRIC = 2 /* new counts, and new latent effects, from the fitted model */
};

/* The estimates of a model refitted to resampled data. It outlives its fit and design. */
typedef struct zic_bootstrap zic_bootstrap;

/* Refits to `replicates` samples of a ZIC_RESAMPLE kind, in parallel. A row with frequency weight
 * w is resampled as w rows. */
zic_status zic_bootstrap_new(const zic_fit *fit, const zic_design *design, const zic_spec *spec,
                             int32_t kind, const int32_t *clusters, int64_t length,
                             int64_t replicates, zic_bootstrap **bootstrap, zic_error **error);

/* Releases a bootstrap. */
void zic_bootstrap_free(zic_bootstrap *bootstrap);

/* The number of replicates that ended in a ZIC_OUTCOME. Those not converged are left out. */
int64_t zic_bootstrap_outcome_count(const zic_bootstrap *bootstrap, int32_t outcome);

/* Copies the estimates, one replicate after another, with NaN where there is none. `length` is
 * the number of replicates times the number of parameters. */
zic_status zic_bootstrap_estimates(const zic_bootstrap *bootstrap, double *estimates,
                                   int64_t length, zic_error **error);

/* Percentile intervals at `level`. An end is infinite if it falls among replicates in which the
 * parameter diverged. `length` is the number of parameters. */
zic_status zic_bootstrap_intervals(const zic_bootstrap *bootstrap, double level, double *lower,
                                   double *upper, int64_t length, zic_error **error);

/* Copies the bootstrapped fit, with the covariance of the replicates. In it a diverging estimate
 * counts as the most extreme finite one. */
zic_status zic_bootstrap_fit(const zic_bootstrap *bootstrap, zic_fit **fit, zic_error **error);

/* Copies a maximum with other count, zero and dispersion coefficients, for callers that
 * differentiate predictions numerically. Flagged coefficients and all else stay as they are, so
 * only the copy's predicted values mean anything. `length` is the number of those coefficients. */
zic_status zic_fit_with_coefficients(const zic_fit *fit, const double *coefficients, int64_t length,
                                     zic_fit **moved, zic_error **error);

/* Each row's weighted score, the gradient of its log-likelihood, for a fit without latent terms to
 * `design`. `scores` is column-major, with a row for each of the design's and a column for each
 * parameter; rows that were not fitted get 0. `spec` may be NULL. */
zic_status zic_fit_scores(const zic_fit *fit, const zic_design *design, const zic_spec *spec,
                          double *scores, int64_t length, zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
