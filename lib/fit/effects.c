/* Reads a fit's latent effects. */
#include "fit/fitted_latent.h"
#include "latent/grouped.h"

#include <zicount/effects.h>

int64_t zic_fit_effect_count(const zic_fit *fit)
{
    return fit == NULL ? -1 : fit->latent ? fit->latent->terms.size : 0;
}

const char *zic_fit_effect_label(const zic_fit *fit, int64_t index, int32_t label)
{
    if (index < 0 || index >= zic_fit_effect_count(fit))
        return NULL;
    const zi_effect_name *name = &fit->latent->names[index];
    const char *labels[] = {[ZIC_EFFECT_TERM] = fit->latent->terms.terms[name->term].label,
                            [ZIC_EFFECT_LEVEL] = name->level,
                            [ZIC_EFFECT_NAME] = name->name};
    return label >= 0 && label < ZI_LENGTH(labels) ? labels[label] : NULL;
}

int32_t zic_fit_effect_part(const zic_fit *fit, int64_t index)
{
    return index >= 0 && index < zic_fit_effect_count(fit) ? fit->latent->names[index].part : -1;
}

static void copy_effects(const zi_fitted_latent *latent, double *effects)
{
    const zi_terms *terms = &latent->terms;
    zi_copy(effects, latent->mean, terms->size);
    for (int64_t t = 0; t < terms->count; t++)
        for (int64_t e = terms->first_effect[t];
             zi_term_is_root(&terms->terms[t]) && e < terms->first_effect[t + 1];
             e += terms->terms[t].block)
            zi_grouped_to_user(terms->terms[t].data, effects + e);
}

zic_status zic_fit_effects(const zic_fit *fit, double *estimate, double *se, int64_t length,
                           zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_LENGTH(length, zic_fit_effect_count(fit));
    if (estimate && length > 0)
        copy_effects(fit->latent, estimate);
    if (se && length > 0)
        zi_copy(se, fit->latent->sd, length);
    return ZIC_OK;
}

int32_t zic_fit_quadrature_nodes(const zic_fit *fit)
{
    return fit == NULL ? -1 : fit->latent ? fit->latent->nodes : 0;
}
