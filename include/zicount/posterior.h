/* Posteriors: the options of the No-U-Turn sampler, its draws and diagnostics, and the criteria by
 * which posteriors are compared. */
#ifndef ZICOUNT_POSTERIOR_H
#define ZICOUNT_POSTERIOR_H

#include <zicount/fit.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sets the number of chains. The default is 4. */
zic_status zic_spec_set_chains(zic_spec *spec, int32_t chains, zic_error **error);

/* Sets the iterations that each chain spends on adaptation and discards. The default is 400. */
zic_status zic_spec_set_warmup(zic_spec *spec, int32_t iterations, zic_error **error);

/* Sets the draws that each chain keeps. The default is 1000. */
zic_status zic_spec_set_draws(zic_spec *spec, int32_t draws, zic_error **error);

/* Keeps one iteration in `thin`, so that a chain runs `thin` times its draws. The default is 1.
 * If neither this nor the draws are set, a cheap run that fails on R-hat or effective sample size
 * is repeated with 3, and then with 9. */
zic_status zic_spec_set_thin(zic_spec *spec, int32_t thin, zic_error **error);

/* Sets the mean acceptance that the step size is adapted to, between 0 and 1. By default it is 0.8,
 * and a run with divergent transitions is repeated at 0.95 and then at 0.99. */
zic_status zic_spec_set_acceptance(zic_spec *spec, double acceptance, zic_error **error);

/* Limits a trajectory to 2^`depth` steps. The default is 10. */
zic_status zic_spec_set_max_depth(zic_spec *spec, int32_t depth, zic_error **error);

/* Further values for zic_fit_statistic. DIC and WAIC are conditional on latent effects; LOOIC
 * integrates out those that a row would otherwise decide. */
enum {
    ZIC_STATISTIC_DEVIANCE = 11, /* the posterior mean of -2 log-likelihood */
    ZIC_STATISTIC_P_DIC = 12,    /* effective numbers of parameters */
    ZIC_STATISTIC_P_WAIC = 13,
    ZIC_STATISTIC_P_LOO = 14,
    ZIC_STATISTIC_WAIC_SE = 15,
    ZIC_STATISTIC_LOOIC_SE = 16,
    ZIC_STATISTIC_HIGH_PARETO_K = 17, /* observations whose leave-one-out term is unreliable */
    ZIC_STATISTIC_DIVERGENCES = 18,   /* after warm-up, as is the next */
    ZIC_STATISTIC_MAX_DEPTH_HITS = 19,
    ZIC_STATISTIC_EBFMI = 20,    /* the least over the chains */
    ZIC_STATISTIC_GRADIENTS = 21 /* evaluations in the final run, warm-up included */
};

/* Further vectors for zic_fit_values. */
enum {
    ZIC_VALUES_ESS_TAIL = 6,
    ZIC_VALUES_MCSE = 7, /* the Monte Carlo error of the posterior mean */
    ZIC_VALUES_MEDIAN = 8
};

/* The number of chains; 0 for a fit without draws. */
int64_t zic_fit_chain_count(const zic_fit *fit);

/* The number of draws in each chain; 0 for a fit without draws. */
int64_t zic_fit_draw_count(const zic_fit *fit);

/* Copies the draws of one parameter, chain after chain. `length` is chains times draws. */
zic_status zic_fit_draws(const zic_fit *fit, int64_t index, double *draws, int64_t length,
                         zic_error **error);

/* The number of draws that keep their latent effects: up to 1000, spread evenly over all the
 * chains, and fewer where there are thousands of effects. Predictions average over these. It is 0
 * for a fit without draws. */
int64_t zic_fit_kept_draw_count(const zic_fit *fit);

/* Copies the place of each of those among the values of zic_fit_draws. `length` is their number. */
zic_status zic_fit_kept_draws(const zic_fit *fit, int64_t *places, int64_t length,
                              zic_error **error);

/* Copies all the latent effects of one kept draw, in the order of zic_fit_effects and to single
 * precision. `length` is the number of effects. */
zic_status zic_fit_kept_effects(const zic_fit *fit, int64_t kept, double *effects, int64_t length,
                                zic_error **error);

/* What the sampler records with each draw. */
enum {
    ZIC_SAMPLER_LOG_DENSITY = 0, /* up to a constant, in the sampler's coordinates */
    ZIC_SAMPLER_ACCEPTANCE = 1,
    ZIC_SAMPLER_STEP_SIZE = 2,
    ZIC_SAMPLER_DEPTH = 3,
    ZIC_SAMPLER_STEPS = 4,
    ZIC_SAMPLER_DIVERGENT = 5,
    ZIC_SAMPLER_ENERGY = 6
};

/* Copies a ZIC_SAMPLER value of every draw, laid out as by zic_fit_draws. */
zic_status zic_fit_sampler_values(const zic_fit *fit, int32_t kind, double *values, int64_t length,
                                  zic_error **error);

/* A row's terms of the criteria, and the shape of the tail of its importance ratios. */
enum {
    ZIC_POINTWISE_DIC = 0,
    ZIC_POINTWISE_WAIC = 1,
    ZIC_POINTWISE_LOOIC = 2,
    ZIC_POINTWISE_PARETO_K = 3
};

/* Copies a ZIC_POINTWISE value of each row of the fitted design, with NaN in rows that were not
 * used. Times their frequency weights, the terms sum to the criterion. A saved fit has none. */
zic_status zic_fit_pointwise_criterion(const zic_fit *fit, int32_t kind, double *values,
                                       int64_t length, zic_error **error);

/* The criterion of `first` less that of `second`, with the standard error of the difference from
 * the paired rows. `statistic` is ZIC_STATISTIC_DIC, _WAIC or _LOOIC. */
zic_status zic_fit_criterion_difference(const zic_fit *first, const zic_fit *second,
                                        int32_t statistic, double *difference, double *se,
                                        zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
