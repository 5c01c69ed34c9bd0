/* Fits latent terms by maximum likelihood, with the Laplace approximation or quadrature. */
#include "estimate/quadrature.h"
#include "fit/integrated.h"
#include "fit/methods.h"
#include "fit/sandwich.h"

#include <math.h>

enum {
    MOST_DEFAULT_EFFECTS = 3
};

static bool share_groups(const zic_design *design, const zi_latent_statement *a,
                         const zi_latent_statement *b)
{
    const zi_levels *first = &a->factors[0].levels, *second = &b->factors[0].levels;
    return b->factor_count == 1 && strcmp(b->factors[0].kind, "grouped") == 0 &&
           first->count == second->count &&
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
    zi_fit_add_paragraph(fit, &fit->sections, &text);
    if (maximum->diverged)
        zi_fit_add_note(fit, "A standard deviation grows without bound, as when each group has "
                             "either only zeros or no excess of them. Drop that effect, or fit a "
                             "posterior, whose prior keeps it finite.");
    else if (maximum->node_error > 0)
        zi_fit_add_note(
            fit,
            "The last rise in the number of nodes still changed the log-likelihood by about %.2g.",
            maximum->node_error);
    if (maximum->laplace->guarded && maximum->laplace->nodes == 1)
        zi_fit_add_note(
            fit, "Some zeros make the plain Laplace approximation unstable, so its determinant "
                 "counts only the concave part of each row. Quadrature or NUTS can check the fit.");
}

static zic_status fit_with_nodes(zic_fit *fit, const zic_design *design, int nodes, zi_team *team,
                                 zic_error **error)
{
    zic_status status;
    zi_terms terms;
    ZI_CHECK(zi_terms_create(&terms, &fit->pool, &fit->spec.law, design, ZI_FOR_MAXIMUM, error));
    if (terms.count == 0) {
        fit->spec.method = ZIC_METHOD_NEWTON;
        zi_fit_add_note(
            fit, "The latent terms lie in a part that this model lacks, so they were not used.");
        return zi_fit_fixed(fit, design, team, error);
    }
    if (fit->spec.method == ZIC_METHOD_QUADRATURE)
        ZI_CHECK(zi_quadrature_check(&terms, design, nodes, error));
    zi_integrated engine;
    zi_marginal_maximum maximum = {0};
    ZI_TRY(zi_integrated_init(&engine, &fit->spec.law, &terms, design, team, error));
    ZI_TRY(zi_marginal_maximise(&maximum, &engine.laplace, &fit->spec, nodes, error));
    ZI_TRY(zi_fit_set_marginal(fit, design, &maximum, error));
    describe_integration(fit, &maximum);
    ZI_TRY(zi_fit_default_errors(fit, NULL, design, team, error));
out:
    zi_pool_free(&maximum.pool);
    zi_integrated_free(&engine);
    return status;
}

zic_status zi_fit_laplace(zic_fit *fit, const zic_design *design, zi_team *team, zic_error **error)
{
    return fit_with_nodes(fit, design, 1, team, error);
}

zic_status zi_fit_quadrature(zic_fit *fit, const zic_design *design, zi_team *team,
                             zic_error **error)
{
    return fit_with_nodes(fit, design, fit->spec.nodes, team, error);
}
