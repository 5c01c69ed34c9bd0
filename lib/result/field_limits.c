#include "result/field_limits.h"

#include "result/fitted_latent.h"
#include "terms/points/places.h"

#include <math.h>

static bool is_flagged_alone(const zic_fit *fit, int64_t j)
{
    for (int64_t k = 0; k < fit->size; k++)
        if (k != j && fit->flags[k] != ZIC_FLAG_NONE && fit->flags[k] != ZIC_FLAG_ALIASED)
            return false;
    return true;
}

/* Any range far below the gaps between places gives the same likelihood, to rounding. That is a
 * plateau within the model, with every effect and variance in place, so the fit has converged. */
static void explain_short_range(zic_fit *fit, int64_t j)
{
    zi_fit_add_note(fit, ZIC_NOTE_BOUNDARY,
                    "`%s` is far shorter than the gaps between the places, and any such range fits "
                    "as well. The places vary independently, with no sign of spatial correlation.",
                    fit->names[j]);
    if (fit->outcome == ZIC_OUTCOME_BOUNDARY && is_flagged_alone(fit, j))
        fit->outcome = ZIC_OUTCOME_CONVERGED;
}

bool zi_fit_explain_field_limit(zic_fit *fit, const zi_term *term, int64_t first, int64_t j)
{
    if (zi_field_kind(term) < 0)
        return false;
    const zi_hyper *hyper = &term->hypers[j - first];
    double value = fit->estimate[j];
    if (fit->flags[first] != ZIC_FLAG_NONE && fit->estimate[first] < 1e-2 * term->hypers[0].scale) {
        if (j == first)
            zi_fit_add_note(fit, ZIC_NOTE_BOUNDARY,
                            "`%s` is 0: the counts vary no more than chance would make them. The "
                            "likelihood and errors are those of the model without this field.",
                            fit->names[j]);
    } else if (hyper->role == ZI_HYPER_RANGE && value < hyper->scale) {
        explain_short_range(fit, j);
    } else if (hyper->role == ZI_HYPER_PROPORTION && fabs(value - round(value)) < 1e-2) {
        zi_fit_add_note(fit, ZIC_NOTE_BOUNDARY,
                        "`%s` is %.0f. The likelihood and errors are those of that simpler model.",
                        fit->names[j], value);
    } else {
        return false;
    }
    return true;
}

void zi_fit_check_meshes(zic_fit *fit)
{
    for (int64_t t = 0; fit->latent && t < fit->latent->terms.count; t++) {
        const zi_terms *terms = &fit->latent->terms;
        if (zi_term_mesh(&terms->terms[t]) == NULL)
            continue;
        double edge = zi_term_mesh_edge(&terms->terms[t]),
               range = exp(fit->latent->hyper[terms->first_hyper[t] + 1]);
        int64_t j = fit->first[ZI_PREDICTORS] + terms->first_hyper[t];
        if (range < 1.5 * edge && fit->flags[j] == ZIC_FLAG_NONE)
            zi_fit_add_note(
                fit, ZIC_NOTE_APPROXIMATION,
                "The range of %s is short for its mesh, whose edges are about %.3g. That "
                "distorts the field, and predictions between the places. Choose the exact "
                "covariance or, for thousands of places, a largest edge of %.2g or less.",
                terms->terms[t].label, edge, fmax(range / 2, edge / 4));
    }
}
