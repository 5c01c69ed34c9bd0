/* Reads a fit's latent effects. */
#include "result/fitted_latent.h"
#include "terms/grouped/grouped.h"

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

zic_status zic_fit_effects(const zic_fit *fit, double *estimate, double *se, int64_t length,
                           zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_LENGTH(length, zic_fit_effect_count(fit));
    if (estimate && length > 0) {
        zi_copy(estimate, fit->latent->mean, length);
        zi_terms_to_user(&fit->latent->terms, estimate);
    }
    if (se && length > 0)
        zi_copy(se, fit->latent->sd, length);
    return ZIC_OK;
}

int32_t zic_fit_quadrature_nodes(const zic_fit *fit)
{
    return fit == NULL ? -1 : fit->latent ? fit->latent->nodes : 0;
}
