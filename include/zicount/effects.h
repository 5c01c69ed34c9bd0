/* The latent effects of a fit, such as each group's intercept or the nodes of a field. */
#ifndef ZICOUNT_EFFECTS_H
#define ZICOUNT_EFFECTS_H

#include <zicount/fit.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The strings that say which effect one is. */
enum {
    ZIC_EFFECT_TERM = 0,  /* its latent term, such as "(1 + t | id)" */
    ZIC_EFFECT_LEVEL = 1, /* its group, area, time or node */
    ZIC_EFFECT_NAME = 2   /* what it multiplies, such as "(Intercept)" or "t" */
};

/* Statistics of a fit with absorbed factors, which a formula writes as fe(id). */
enum {
    ZIC_STATISTIC_ABSORBED_LEVELS = 60,
    /* Those whose effect is infinite, as with only zeros, or of which no row says anything. */
    ZIC_STATISTIC_UNINFORMATIVE_LEVELS = 61
};

/* The number of effects, through all the latent terms or absorbed factors in turn; 0 without any.
 * In a grouped term, the effects of one group are neighbours. */
int64_t zic_fit_effect_count(const zic_fit *fit);

/* One of an effect's ZIC_EFFECT strings; NULL if there is no such effect or string. */
const char *zic_fit_effect_label(const zic_fit *fit, int64_t index, int32_t label);

/* The ZIC_PART that an effect enters; -1 if there is no such effect. */
int32_t zic_fit_effect_part(const zic_fit *fit, int64_t index);

/* Copies the effects and their errors. Under maximum likelihood these are the conditional modes,
 * with standard errors that include the uncertainty of the parameters; under a posterior, its means
 * and standard deviations. A part's first absorbed factor carries its level, and its others average
 * 0. Either array may be NULL. `length` is the number of effects. */
zic_status zic_fit_effects(const zic_fit *fit, double *estimate, double *se, int64_t length,
                           zic_error **error);

/* The number of a fit's latent terms. Their effects come in this order. */
int64_t zic_fit_latent_count(const zic_fit *fit);

/* A latent term as it was stated, such as "(1 + t | id)"; NULL if there is no such term. */
const char *zic_fit_latent_label(const zic_fit *fit, int64_t term);

/* 1 if a term is exchangeable, as groups are, so that predictions may average over it or draw it
 * anew. 0 if it is structural, as a trend or a field is; -1 if there is no such term. */
int32_t zic_fit_latent_is_exchangeable(const zic_fit *fit, int64_t term);

/* The index of a term's first effect; -1 if there is no such term. */
int64_t zic_fit_latent_first_effect(const zic_fit *fit, int64_t term);

/* The order n of a term's covariance matrix; -1 if there is no such term. For (effects | groups) it
 * is the number of effects in one group, and for any other term that of all its effects. */
int64_t zic_fit_latent_covariance_order(const zic_fit *fit, int64_t term);

/* Copies the covariance matrix that the model gives a term's first n effects, at the estimated
 * hyperparameters. This is not the covariance of their errors. `length` is n * n. */
zic_status zic_fit_latent_covariance(const zic_fit *fit, int64_t term, double *covariance,
                                     int64_t length, zic_error **error);

/* The number of nodes for each effect that a fit by quadrature ended with; 0 for other methods. */
int32_t zic_fit_quadrature_nodes(const zic_fit *fit);

#ifdef __cplusplus
}
#endif

#endif
