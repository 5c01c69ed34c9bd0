/* Reads a fit's latent effects. */
#include "result/absorbed.h"
#include "result/fitted_latent.h"

#include <zicount/effects.h>

int64_t zic_fit_effect_count(const zic_fit *fit)
{
    if (fit && fit->absorbed)
        return fit->absorbed->size;
    return fit == NULL ? -1 : fit->latent ? fit->latent->terms.size : 0;
}

/* An effect's name, and the label of its term. */
static zi_effect_name find_name(const zic_fit *fit, int64_t index, const char **term)
{
    if (fit->absorbed) {
        const zi_absorbed_factor *factor = zi_absorbed_find(fit->absorbed, &index);
        *term = factor->label;
        return (zi_effect_name){factor->levels[index], zi_intercept_part.names[0],
                                .part = factor->part};
    }
    *term = fit->latent->terms.terms[fit->latent->names[index].term].label;
    return fit->latent->names[index];
}

const char *zic_fit_effect_label(const zic_fit *fit, int64_t index, int32_t label)
{
    if (index < 0 || index >= zic_fit_effect_count(fit))
        return NULL;
    const char *term;
    zi_effect_name name = find_name(fit, index, &term);
    const char *labels[] = {
        [ZIC_EFFECT_TERM] = term, [ZIC_EFFECT_LEVEL] = name.level, [ZIC_EFFECT_NAME] = name.name};
    return label >= 0 && label < ZI_LENGTH(labels) ? labels[label] : NULL;
}

int32_t zic_fit_effect_part(const zic_fit *fit, int64_t index)
{
    const char *term;
    return index >= 0 && index < zic_fit_effect_count(fit) ? find_name(fit, index, &term).part : -1;
}

zic_status zic_fit_effects(const zic_fit *fit, double *estimate, double *se, int64_t length,
                           zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_LENGTH(length, zic_fit_effect_count(fit));
    if (fit->absorbed)
        return zi_absorbed_report(fit, estimate, se, error);
    if (estimate && length > 0) {
        zi_copy(estimate, fit->latent->mean, length);
        zi_terms_to_user(&fit->latent->terms, estimate);
    }
    if (se && length > 0)
        zi_copy(se, fit->latent->sd, length);
    return ZIC_OK;
}

int64_t zic_fit_latent_count(const zic_fit *fit)
{
    return fit == NULL ? -1 : fit->latent ? fit->latent->terms.count : 0;
}

/* NULL if there is no such term. */
static const zi_term *find_term(const zic_fit *fit, int64_t term)
{
    return term >= 0 && term < zic_fit_latent_count(fit) ? &fit->latent->terms.terms[term] : NULL;
}

const char *zic_fit_latent_label(const zic_fit *fit, int64_t term)
{
    const zi_term *found = find_term(fit, term);
    return found ? found->label : NULL;
}

int32_t zic_fit_latent_is_exchangeable(const zic_fit *fit, int64_t term)
{
    const zi_term *found = find_term(fit, term);
    return found ? found->kind->exchangeable : -1;
}

int64_t zic_fit_latent_first_effect(const zic_fit *fit, int64_t term)
{
    return find_term(fit, term) ? fit->latent->terms.first_effect[term] : -1;
}

int64_t zic_fit_latent_covariance_order(const zic_fit *fit, int64_t term)
{
    const zi_term *found = find_term(fit, term);
    return found ? zi_term_covariance_order(found) : -1;
}

zic_status zic_fit_latent_covariance(const zic_fit *fit, int64_t term, double *covariance,
                                     int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(covariance);
    const zi_term *found = find_term(fit, term);
    ZI_REQUIRE(found, "`term` is %lld, but the fit has %lld latent terms", (long long)term,
               (long long)zic_fit_latent_count(fit));
    int64_t order = zi_term_covariance_order(found), first = fit->latent->terms.first_hyper[term];
    ZI_REQUIRE_LENGTH(length, order * order);
    return zi_term_covariance(found, fit->latent->hyper + first,
                              fit->estimate + fit->first[ZI_PREDICTORS] + first, covariance, error);
}

int32_t zic_fit_quadrature_nodes(const zic_fit *fit)
{
    return fit == NULL ? -1 : fit->latent ? fit->latent->nodes : 0;
}
