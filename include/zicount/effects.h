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

/* The number of latent effects, through all the terms in turn; 0 without latent terms. In a grouped
 * term, the effects of one group are neighbours. */
int64_t zic_fit_effect_count(const zic_fit *fit);

/* One of an effect's ZIC_EFFECT strings; NULL if there is no such effect or string. */
const char *zic_fit_effect_label(const zic_fit *fit, int64_t index, int32_t label);

/* The ZIC_PART that an effect enters; -1 if there is no such effect. */
int32_t zic_fit_effect_part(const zic_fit *fit, int64_t index);

/* Copies the effects and their errors. Under maximum likelihood these are the conditional modes,
 * with standard errors that include the uncertainty of the parameters; under a posterior, its means
 * and standard deviations. Either array may be NULL. `length` is the number of effects. */
zic_status zic_fit_effects(const zic_fit *fit, double *estimate, double *se, int64_t length,
                           zic_error **error);

/* The number of nodes for each effect that a fit by quadrature ended with; 0 for other methods. */
int32_t zic_fit_quadrature_nodes(const zic_fit *fit);

#ifdef __cplusplus
}
#endif

#endif
