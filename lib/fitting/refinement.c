#include "fitting/refinement.h"

#include "result/fitted_latent.h"

/* Each round shortens a spacing by a third or more, so this many outlast any term's own limit. */
enum {
    MOST_ROUNDS = 12
};

static zic_status is_refinable(const zic_spec *spec, const zic_design *design, zi_team *team,
                               bool *refinable, zic_error **error)
{
    *refinable = false;
    bool possible = false;
    for (int64_t s = 0; s < design->latent_count; s++)
        possible |= zi_statement_kind(&design->latent[s])->may_refine;
    if (!possible)
        return ZIC_OK;
    zi_pool pool = {0};
    zi_terms terms;
    zic_status status =
        zi_terms_create(&terms, &pool, &spec->law, design, ZI_FOR_MAXIMUM, team, error);
    *refinable = status == ZIC_OK && zi_terms_are_refinable(&terms);
    zi_pool_free(&pool);
    return status;
}

/* Sets the finer resolution that term t asks for, or 0. The rows' information is H less Q. */
static zic_status ask_term(const zi_fitted_latent *latent, int64_t t, double *finer,
                           zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zi_precision q;
    const zi_terms *terms = &latent->terms;
    const zi_term *term = &terms->terms[t];
    const double *hyper = latent->hyper + terms->first_hyper[t];
    const int32_t *diagonal = latent->pattern.start + terms->first_effect[t];
    double *information = ZI_NEW(&pool, double, term->pattern.size);
    ZI_TRY(zi_precision_init(&q, &pool, term, error));
    ZI_TRY(term->kind->precision(term, hyper, false, &q, error));
    for (int32_t j = 0; j < term->pattern.size; j++)
        information[j] = latent->hessian[diagonal[j]] - q.values[term->pattern.start[j]];
    *finer =
        term->kind->refine(term, hyper, term->slope_size > 0 ? term->slope_size : 1, information);
out:
    zi_pool_free(&pool);
    return status;
}

/* Gives each statement the finer resolution that its term asks for, if any does. */
static zic_status ask_terms(const zi_fitted_latent *latent, zi_latent_statement *statements,
                            bool *any, zic_error **error)
{
    const zi_terms *terms = &latent->terms;
    for (int64_t t = 0; t < terms->count; t++) {
        double finer = 0;
        if (terms->terms[t].refinable)
            ZI_CHECK(ask_term(latent, t, &finer, error));
        if (finer != 0) {
            statements[terms->statement[t]].resolution = finer;
            *any = true;
        }
    }
    return ZIC_OK;
}

/* Each round starts where the last ended. Leaves the last resolutions in `statements`, which are
 * the design's. */
static zic_status refine(zi_fit_builder build, zi_fitting fitting, const zic_spec *spec,
                         zi_latent_statement *statements, zic_fit **fit, zic_error **error)
{
    for (int round = 1;; round++) {
        zic_fit *coarser = *fit;
        *fit = NULL;
        fitting.guide = coarser && coarser->outcome == ZIC_OUTCOME_CONVERGED ? coarser : NULL;
        zic_status status = build(fitting, spec, fit, error);
        zic_fit_free(coarser);
        ZI_CHECK(status);
        bool finer = false;
        status = (*fit)->latent && round < MOST_ROUNDS
                     ? ask_terms((*fit)->latent, statements, &finer, error)
                     : ZIC_OK;
        if (status != ZIC_OK) {
            zic_fit_free(*fit);
            *fit = NULL;
        }
        if (status != ZIC_OK || !finer)
            return status;
    }
}

zic_status zi_fit_with_refinement(zi_fit_builder build, zi_fitting fitting, bool posterior,
                                  const zic_spec *spec, zic_fit **fit, zic_error **error)
{
    const zic_design *design = fitting.design;
    bool refinable = design->latent_count > 0;
    if (posterior)
        ZI_CHECK(is_refinable(spec, design, fitting.team, &refinable, error));
    if (!refinable)
        return build(fitting, spec, fit, error);
    zic_status status;
    zi_pool pool = {0};
    zic_design *view = zi_design_view(design, &pool);
    zi_latent_statement *statements =
        zi_pool_copy(&pool, design->latent, design->latent_count, sizeof *statements);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    view->frame = design->frame;
    view->latent = statements;
    fitting.design = view;
    zic_spec pilot = *spec;
    pilot.method = ZIC_METHOD_LAPLACE;
    ZI_TRY(refine(build, fitting, posterior ? &pilot : spec, statements, fit, error));
    if (posterior) {
        zic_fit_free(*fit);
        *fit = NULL;
        status = build(fitting, spec, fit, error);
    }
out:
    zi_pool_free(&pool);
    return status;
}
