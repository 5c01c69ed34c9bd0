#include "fitting/builder.h"

#include "fitting/handover.h"
#include "fitting/normalisation.h"
#include "fitting/refinement.h"
#include "latent/groups.h"
#include "method/absorbed/method.h"
#include "method/method.h"
#include "method/mixed/engine.h"
#include "method/smooth/method.h"
#include "result/estimable.h"
#include "result/field_limits.h"
#include "result/smooths.h"
#include "variance/posterior_design.h"
#include "variance/sandwich.h"

#include <math.h>

static const zi_method *const methods[] = {
    [ZIC_METHOD_NEWTON] = &zi_fixed_method,     [ZIC_METHOD_EM] = &zi_fixed_method,
    [ZIC_METHOD_QUADRATURE] = &zi_mixed_method, [ZIC_METHOD_LAPLACE] = &zi_mixed_method,
    [ZIC_METHOD_INLA] = &zi_inla_method,        [ZIC_METHOD_NUTS] = &zi_nuts_method,
    [ZIC_METHOD_EP] = &zi_mixed_method,
};

/* Log-likelihoods closer than this are the same maximum, found twice. */
static const double same_height = 1e-6;

/* Creates the latent terms, and settles the fit's method and kind. */
static zic_status choose_method(zi_fitting *self, zic_fit *fit, zic_error **error)
{
    const zic_design *design = self->design;
    zic_spec *spec = &fit->spec;
    self->automatic = spec->method == ZIC_METHOD_AUTO;
    if (self->automatic)
        spec->method = zi_quadrature_suits(design) ? ZIC_METHOD_QUADRATURE : ZIC_METHOD_LAPLACE;
    const zi_method *method = methods[spec->method];
    fit->kind = method->kind;
    if (design->latent_count > 0 && !method->takes_latent_terms)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "the method %s fits fixed effects only; for latent terms choose quadrature, "
                       "laplace, ep, inla or nuts",
                       zic_choice_name(ZIC_CHOICE_METHOD, spec->method));
    bool posterior = zi_fit_is_posterior(fit);
    if (posterior && spec->penalty > 0)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "a posterior takes no penalty; set a prior on the coefficients instead");
    if (posterior || design->latent_count > 0)
        ZI_CHECK(zi_terms_create(&self->terms, &fit->pool, &spec->law, design,
                                 posterior ? ZI_FOR_POSTERIOR : ZI_FOR_MAXIMUM, self->team, error));
    if (self->terms.count == 0 && design->latent_count > 0)
        zi_fit_add_note(
            fit, ZIC_NOTE_UNUSED_TERMS,
            "The latent terms lie in a part that this model lacks, so they were not used.");
    /* With nothing to integrate over, both approximations are the exact likelihood. */
    if (!posterior && self->terms.count == 0 && method->takes_latent_terms)
        spec->method = ZIC_METHOD_NEWTON;
    return ZIC_OK;
}

static zic_status check_start(const zi_fitting *self, const zic_fit *fit, zic_error **error)
{
    if (zi_fit_is_posterior(fit))
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED, "a posterior takes no starting values");
    ZI_REQUIRE(self->start_length == self->model.basis.size,
               "%lld starting values were given, but the model has %lld coefficients",
               (long long)self->start_length, (long long)self->model.basis.size);
    for (int64_t j = 0; j < self->start_length; j++)
        ZI_REQUIRE(isfinite(self->start[j]), "starting value %lld is not finite", (long long)j + 1);
    return ZIC_OK;
}

static bool absorbs(const zi_fitting *self)
{
    zi_kernel kernel;
    return zi_kernel_init(&kernel, &self->spec->law, ZI_ISA_BASELINE, NULL) == ZIC_OK &&
           zi_absorbed_count(self->design, &kernel) > 0;
}

static zic_status prepare(zi_fitting *self, zic_fit *fit, zic_error **error)
{
    const zic_design *design = self->design;
    bool posterior = zi_fit_is_posterior(fit);
    bool plain = !posterior && self->terms.count == 0 && fit->spec.penalty == 0;
    int basis = plain ? ZI_COLUMNS_FOR_SEARCH : ZI_COLUMNS_STANDARDISED;
    ZI_CHECK(absorbs(self) ? zi_absorbed_prepare(self, error)
                           : zi_blocked_rows_init(&self->model, &fit->spec.law, design, basis,
                                                  self->team, error));
    ZI_CHECK(zi_check_identified(&self->model.kernel, &self->model.totals, error));
    self->only_smooths = fit->spec.method == ZIC_METHOD_LAPLACE && fit->spec.reml != ZI_REML_OFF &&
                         zi_smooth_method_suits(&self->model, &self->terms, &self->pool);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    if (posterior || self->terms.count > 0)
        ZI_CHECK(zi_require_information_memory(&self->model, NULL, error));
    if (posterior || (self->terms.count > 0 && !self->only_smooths))
        ZI_CHECK(
            zi_latent_init(&self->latent, &self->pool, &self->model, &self->terms, design, error));

    if (posterior)
        ZI_CHECK(zi_prior_init(&self->prior, &self->pool, &fit->spec.bayes, &self->model, design,
                               &self->terms, error));
    if (self->terms.count > 0 && !self->only_smooths)
        ZI_CHECK(zi_latent_weigh_groups(&self->latent, &self->model, design, &self->pool, error));
    if (posterior)
        zi_latent_defer_group_weights(&self->latent);
    if (posterior && self->prior.size == 0)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED, "the model has no parameter to sample");
    if (self->start)
        ZI_CHECK(check_start(self, fit, error));
    zi_fit_set_rows(fit, &self->model);
    return zi_fit_lay_out(fit, design, &self->model.basis, self->terms.hyper_count, error);
}

static void record_priors(const zi_prior *prior, zic_fit *fit)
{
    fit->priors = ZI_NEW(&fit->pool, const char *, fit->size);
    for (int64_t k = 0, j = 0; fit->priors && k < prior->factor_count; k++) {
        const zi_prior_factor *factor = &prior->factors[k];
        /* Factors mostly come in the parameters' order, so each search starts where the last ended.
         */
        int64_t tried = 0;
        for (; tried < fit->size && (zic_fit_parameter_part(fit, j) != factor->part ||
                                     strcmp(fit->names[j], factor->name) != 0);
             tried++)
            j = (j + 1) % fit->size;
        zi_text text = {0};
        zi_prior_law_describe(&factor->stated, factor->scalar.domain, &text);
        zi_text_add(&text, "%s", factor->scalar.domain == ZI_DOMAIN_THETA ? " on theta" : "");
        zi_text_add(&text, "%s", factor->centred ? ", centred" : "");
        fit->pool.failed |= text.failed;
        if (tried < fit->size && !text.failed)
            fit->priors[j] = zi_pool_string(&fit->pool, text.data);
        zi_text_free(&text);
    }
}

static zic_status run(zi_fitting *self, zic_fit *fit, zic_error **error)
{
    const zi_method *method = absorbs(self)        ? &zi_absorbed_method
                              : self->only_smooths ? &zi_smooth_method
                                                   : methods[fit->spec.method];
    zi_estimate estimate = zi_estimate_start(fit, &self->model.basis);
    ZI_CHECK(method->estimate(self, &estimate, error));
    ZI_CHECK(zi_fit_take_estimate(fit, &estimate, &self->model.totals, error));
    zi_fit_find_separated_cells(fit, self->design, &self->model.kernel);
    zi_fit_add_vanished_cell(fit, self->design, estimate.inflation_bound);
    if (method->complete)
        ZI_CHECK(method->complete(self, fit, error));
    if (!self->only_smooths)
        ZI_CHECK(zi_report_latent_smooths(self, fit, error));
    if (zi_fit_is_posterior(fit)) {
        zi_text priors = {0};
        zi_prior_describe(&self->prior, &priors);
        zi_fit_add_section(fit, &priors);
        record_priors(&self->prior, fit);
        ZI_CHECK(zi_fit_allow_for_design(fit, &self->latent, &self->prior, self->design, self->team,
                                         error));
    } else {
        ZI_CHECK(zi_fit_default_errors(fit, &self->model, self->design, self->team, error));
    }
    ZI_CHECK(zi_fit_check_normalisation(fit, &self->model, error));
    zi_fit_describe_terms(fit);
    return ZI_POOL_STATUS(&fit->pool, error);
}

/* `self` has its design, its team and any guide or start. */
static zic_status build_once(zi_fitting self, const zic_spec *spec, zic_fit **fit,
                             zic_error **error)
{
    zic_status status;
    zic_fit *made = NULL;
    ZI_TRY(zi_spec_adapt_design(spec, &self.design, &self.pool, error));
    ZI_TRY(zi_fit_create(spec, self.design, &made, error));
    self.spec = &made->spec;
    self.layout = made;
    ZI_TRY(choose_method(&self, made, error));
    ZI_TRY(prepare(&self, made, error));
    ZI_TRY(run(&self, made, error));
    *fit = made;
    made = NULL;
out:
    zi_pool_free(&self.pool);
    zi_blocked_rows_free(&self.model);
    zic_fit_free(made);
    return status;
}

static zic_status build(zi_fitting self, const zic_spec *spec, zic_fit **fit, zic_error **error)
{
    bool posterior =
        spec->method != ZIC_METHOD_AUTO && methods[spec->method]->kind != ZIC_FIT_MAXIMUM;
    const char *doubt = NULL;
    self.doubt = &doubt;
    *fit = NULL;
    zic_status status = zi_fit_with_refinement(build_once, self, posterior, spec, fit, error);
    if (doubt == NULL || (status != ZIC_OK && status != ZIC_ERROR_NUMERIC))
        return status;
    if (status != ZIC_OK)
        zi_error_clear(error);
    zic_spec by_sampling = zi_checking_spec(spec);
    zic_fit *sampled = NULL;

    status = zi_fit_with_refinement(build_once, self, posterior, &by_sampling, &sampled, error);
    if (status == ZIC_OK)
        status = zi_fit_settle_doubt(fit, sampled, doubt, error);
    if (status != ZIC_OK) {
        zic_fit_free(*fit);
        *fit = NULL;
    }
    return status;
}

zic_status zi_fit_on_team(const zic_spec *spec, const zic_design *design, zi_team *team,
                          zic_fit **fit, zic_error **error)
{
    return build((zi_fitting){.design = design, .team = team}, spec, fit, error);
}

static zic_status build_near(const zic_fit *guide, bool helps, const zic_spec *spec,
                             const zic_design *design, zi_team *team, zic_fit **fit,
                             zic_error **error)
{
    if (guide->latent || design->latent_count > 0)
        return zi_fit_on_team(spec, design, team, fit, error);
    zic_spec same_method = *spec;
    same_method.method = guide->spec.method;
    return build((zi_fitting){.design = design, .guide = helps ? guide : NULL, .team = team},
                 &same_method, fit, error);
}

zic_status zi_fit_near(const zic_fit *guide, const zic_spec *spec, const zic_design *design,
                       zi_team *team, zic_fit **fit, zic_error **error)
{
    return build_near(guide, guide->outcome == ZIC_OUTCOME_CONVERGED, spec, design, team, fit,
                      error);
}

zic_status zi_fit_near_limit(const zic_fit *guide, const zic_spec *spec, const zic_design *design,
                             zi_team *team, zic_fit **fit, zic_error **error)
{
    return build_near(guide, guide->outcome != ZIC_OUTCOME_NOT_CONVERGED, spec, design, team, fit,
                      error);
}

double zi_fit_height(const zic_fit *fit)
{
    return fit->outcome == ZIC_OUTCOME_NOT_CONVERGED
               ? -INFINITY
               : zi_fit_integrated_loglik(fit) - fit->stabilising_penalty;
}

bool zi_fit_keep_higher(zic_fit **fit, zic_fit *rival)
{
    bool higher = zi_fit_height(rival) > zi_fit_height(*fit) + same_height;
    zic_fit_free(higher ? *fit : rival);
    *fit = higher ? rival : *fit;
    return higher;
}

static zic_status fit_from(const zic_spec *spec, const zic_design *design, const double *start,
                           int64_t length, zic_fit **fit, zic_error **error)
{
    zi_team team;
    zi_spec_start_team(spec, &team);
    zi_fitting fitting = {.design = design, .start = start, .start_length = length, .team = &team};
    zic_status status = build(fitting, spec, fit, error);
    zi_team_destroy(&team);
    return status;
}

zic_status zic_fit_new(const zic_spec *spec, const zic_design *design, zic_fit **fit,
                       zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    *fit = NULL;
    ZI_REQUIRE_POINTER(spec);
    ZI_REQUIRE_POINTER(design);
    return fit_from(spec, design, NULL, 0, fit, error);
}

zic_status zic_fit_new_from(const zic_spec *spec, const zic_design *design, const double *start,
                            int64_t length, zic_fit **fit, zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    *fit = NULL;
    ZI_REQUIRE_POINTER(spec);
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(start);
    return fit_from(spec, design, start, length, fit, error);
}
