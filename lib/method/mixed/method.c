/* Fits latent terms by maximum likelihood, with the Laplace approximation, quadrature or
 * expectation propagation. */
#include "method/method.h"
#include "latent/groups.h"
#include "method/mixed/engine.h"
#include "method/mixed/few_groups.h"
#include "method/ml/few_rows.h"
#include "method/propagation/propagation.h"
#include "method/quadrature/quadrature.h"

#include <math.h>

enum {
    MOST_DEFAULT_EFFECTS = 3
};

static bool share_groups(const zic_design *design, const zi_latent_statement *a,
                         const zi_latent_statement *b)
{
    const zi_levels *first = &a->factors[0].levels, *second = &b->factors[0].levels;
    return zi_statement_kind(b)->free_covariance && first->count == second->count &&
           memcmp(first->codes, second->codes, (size_t)design->rows * sizeof *first->codes) == 0;
}

bool zi_quadrature_suits(const zic_design *design)
{
    int64_t effects = 0;
    for (int64_t s = 0; s < design->latent_count; s++) {
        if (!share_groups(design, &design->latent[0], &design->latent[s]))
            return false;
        effects += design->latent[s].effect_count;
    }
    return effects <= MOST_DEFAULT_EFFECTS;
}

zic_status zi_quadrature_check(const zi_terms *terms, const zic_design *design, int nodes,
                               zic_error **error)
{
    int effects = 0;
    for (int64_t t = 0; t < terms->count; t++) {
        if (!share_groups(design, &design->latent[terms->statement[0]],
                          &design->latent[terms->statement[t]]))
            return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                           "quadrature takes the effects of one grouping factor, which rules out "
                           "`%s`; choose the method laplace",
                           terms->terms[t].label);
        effects += terms->terms[t].block;
    }
    if (effects > ZI_MOST_QUADRATURE_EFFECTS)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "quadrature takes up to %d effects for a group, and this model has %d; "
                       "choose the method laplace",
                       ZI_MOST_QUADRATURE_EFFECTS, effects);
    if (nodes > ZI_MOST_NODES || pow(nodes, effects) > ZI_MOST_QUADRATURE_POINTS)
        return ZI_FAIL(error, ZIC_ERROR_ARGUMENT,
                       "%d nodes are too many; with %d effect%s for a group the most is %.0f",
                       nodes, effects, effects > 1 ? "s" : "",
                       fmin(floor(pow(ZI_MOST_QUADRATURE_POINTS, 1.0 / effects)), ZI_MOST_NODES));
    return ZIC_OK;
}

static void describe_integration(zic_fit *fit, const zi_marginal_maximum *maximum)
{
    const zi_terms *terms = &fit->latent->terms;
    zi_text text = {0};
    for (const zi_term *term = terms->terms; term < terms->terms + terms->count; term++) {
        const zi_term *first = terms->terms;
        while (strcmp(first->label, term->label) != 0)
            first++;
        if (term->block > 0 && first == term)
            zi_text_add(&text, "%s: %d groups\n", term->label, term->pattern.size / term->block);
    }
    if (fit->spec.method == ZIC_METHOD_QUADRATURE) {
        fit->latent->nodes = maximum->laplace->nodes;
        zi_text_add(&text, "Quadrature nodes for each effect: %d\n", fit->latent->nodes);
    }
    if (maximum->plan.reml)
        zi_text_add(&text,
                    "The variances are by REML; the log-likelihood is the ordinary one at them.\n");
    zi_fit_add_section(fit, &text);
    if (maximum->diverged)
        zi_fit_add_note(fit, ZIC_NOTE_BOUNDARY,
                        "A standard deviation grows without bound, as when each group has "
                        "either only zeros or no excess of them. Drop that effect, or fit a "
                        "posterior, whose prior keeps it finite.");
    else if (maximum->unrefined)
        zi_fit_add_note(fit, ZIC_NOTE_NOT_CONVERGED,
                        "Expectation propagation did not converge, so these are the estimates of "
                        "the Laplace approximation, which small groups bias. The method nuts has "
                        "no such limit.");
    else if (maximum->node_error > 0)
        zi_fit_add_note(
            fit, ZIC_NOTE_APPROXIMATION,
            "The last rise in the number of nodes still changed the log-likelihood by about %.2g.",
            maximum->node_error);
    if (maximum->laplace->clip_negative_curvature && maximum->laplace->nodes == 1)
        zi_fit_add_note(
            fit, ZIC_NOTE_APPROXIMATION,
            "Some zeros make the plain Laplace approximation unstable, so its determinant "
            "counts only the concave part of each row. Quadrature or NUTS can check the fit.");
    zi_iterative *iterative = zi_factor_iterative(maximum->laplace->factor);
    double noise = NAN;
    if (iterative && isfinite(zi_iterative_log_det(iterative, &noise)))
        zi_fit_add_note(
            fit, ZIC_NOTE_APPROXIMATION,
            "The crossed groups are solved by iteration, which leaves a random error of "
            "about %.2g in the log-likelihood.",
            noise / 2);
}

typedef struct {
    zi_laplace laplace;
    zi_marginal_maximum maximum;
} integrator;

static void release(void *state)
{
    integrator *self = state;
    zi_pool_free(&self->maximum.pool);
    zi_laplace_free(&self->laplace);
}

static zi_marginal_plan make_plan(const zi_fitting *fitting)
{
    const zic_spec *spec = fitting->spec;
    zi_marginal_plan plan = {.nodes = spec->method == ZIC_METHOD_QUADRATURE ? spec->nodes : 1,
                             .reml = spec->reml == ZI_REML_ON,
                             .start = fitting->start};
    if (fitting->guide) {
        plan.start = fitting->guide->estimate;
        plan.hyper = fitting->guide->latent->hyper;
    }
    if (spec->method == ZIC_METHOD_EP)
        plan.propagation = ZI_PROPAGATE_ALWAYS;
    else if (spec->method == ZIC_METHOD_LAPLACE && fitting->automatic)
        plan.propagation = ZI_PROPAGATE_IF_BIASED;
    for (int64_t t = 0; spec->reml == ZI_REML_AS_TERMS_PREFER && t < fitting->terms.count; t++)
        plan.reml |= fitting->terms.terms[t].kind->prefers_reml;
    return plan;
}

static zic_status find_maximum(zi_fitting *fitting, zi_estimate *estimate, zic_error **error)
{
    const zic_spec *spec = fitting->spec;
    zi_marginal_plan plan = make_plan(fitting);
    if (spec->method == ZIC_METHOD_QUADRATURE)
        ZI_CHECK(zi_quadrature_check(&fitting->terms, fitting->design, plan.nodes, error));
    integrator *self = fitting->state = ZI_NEW(&fitting->pool, integrator, 1);
    if (self == NULL)
        return ZI_OUT_OF_MEMORY(error);
    zi_pool_defer(&fitting->pool, release, self);
    ZI_CHECK(ZI_POOL_STATUS(&fitting->pool, error));
    zi_marginal_maximum *maximum = &self->maximum;
    const zi_boundary_analysis *analysis = &maximum->inference;
    ZI_CHECK(zi_laplace_init_for_maximum(&self->laplace, &fitting->latent, fitting->team, error));
    ZI_CHECK(zi_marginal_maximise(maximum, &self->laplace, spec, plan, error));
    zi_estimate_from_search(estimate, &fitting->model.basis, &maximum->search, analysis,
                            maximum->loglik);
    if (estimate->stop != ZIC_STOP_FINISHED &&
        (maximum->diverged || maximum->unrefined || maximum->node_error > 0))
        estimate->stop = ZIC_STOP_APPROXIMATION;
    estimate->shrinkage = zi_penalty_shrinkage(&maximum->penalty, &analysis->covariance);
    estimate->stabilised = maximum->penalty.stabilises;
    return ZIC_OK;
}

/* The effects that are reported are those of the groups as they were drawn, once each. */
static zic_status drop_copies(zi_fitting *fitting, zi_laplace *laplace, zic_error **error)
{
    zi_laplace old = *laplace;
    zi_laplace_free(laplace);
    zi_latent_defer_group_weights(&fitting->latent);
    ZI_CHECK(zi_laplace_init(laplace, &fitting->latent, fitting->team, error));
    zi_laplace_set_propagation(laplace, old.propagates);
    laplace->clip_negative_curvature = old.clip_negative_curvature;
    memcpy(laplace->site_nodes, old.site_nodes, sizeof old.site_nodes);
    return ZIC_OK;
}

static zic_status complete(zi_fitting *fitting, zic_fit *fit, zic_error **error)
{
    integrator *self = fitting->state;
    if (fitting->latent.copies_by_effect)
        ZI_CHECK(drop_copies(fitting, &self->laplace, error));
    ZI_CHECK(zi_fit_set_marginal(fit, &self->maximum, error));
    if (self->laplace.propagates)
        fit->spec.method = ZIC_METHOD_EP;
    if (self->maximum.plan.reml)
        fit->spec.reml = ZI_REML_ON;
    describe_integration(fit, &self->maximum);
    if (self->laplace.propagates && fitting->automatic)
        zi_fit_add_note(fit, ZIC_NOTE_APPROXIMATION,
                        "The groups have too few rows for the Laplace approximation, so the "
                        "likelihood is by expectation propagation.");
    /* A sandwich takes the place of the model's errors under sampling weights. */
    if (zi_fit_is_sampled(fit))
        return ZIC_OK;
    ZI_CHECK(zi_fit_allow_for_few_groups(fit, &self->maximum, error));
    /* Groups leave the rows' dispersion well enough known, unless it competes with the slopes of an
     * inflated zero part. */
    if (fit->spec.law.zeros == ZIC_ZEROS_INFLATED &&
        fit->first[ZI_ZERO + 1] > fit->first[ZI_ZERO] + 1)
        zi_fit_allow_for_few_rows(fit, &fitting->model);
    return ZIC_OK;
}

const zi_method zi_mixed_method = {ZIC_FIT_MAXIMUM, true, find_maximum, complete};
