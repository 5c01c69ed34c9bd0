/* Fits a posterior by the No-U-Turn sampler. */
#include "fit/nuts.h"

#include "fit/methods.h"

static void describe_prior(zic_fit *fit, const zi_prior *prior)
{
    zi_text text = {0};
    zi_prior_describe(prior, &text);
    zi_fit_add_paragraph(fit, &fit->sections, &text);
}

zic_status zi_fit_nuts(zic_fit *fit, const zic_design *design, zi_team *team, zic_error **error)
{
    if (fit->spec.penalty > 0)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "a posterior takes no penalty; set a prior on the coefficients instead");
    zic_status status;
    zi_pool pool = {0};
    zi_model model;
    zi_terms terms = {0};
    zi_latent latent;
    zi_prior prior;
    zi_joint joint;
    zi_sample sample;
    ZI_TRY(zi_model_init(&model, &fit->spec.law, design, ZI_BASIS_STANDARD, team, error));
    if (design->latent_count > 0)
        ZI_TRY(
            zi_terms_create(&terms, &fit->pool, &fit->spec.law, design, ZI_FOR_POSTERIOR, error));
    if (terms.count > 0)
        ZI_TRY(zi_latent_init(&latent, &pool, &model, &terms, design, error));
    ZI_TRY(zi_prior_init(&prior, &pool, &fit->spec.bayes, &model, design, &terms, error));
    if (prior.size == 0)
        ZI_TRY(ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED, "the model has no parameter to sample"));
    ZI_TRY(zi_joint_init(&joint, &pool, &model, terms.count > 0 ? &latent : NULL, &prior,
                         ZI_MOST_STEP_UPDATES, team, error));
    ZI_TRY(
        zi_sample_posterior(&sample, &pool, &joint, &fit->spec.bayes, fit->spec.seed, team, error));
    ZI_TRY(zi_fit_lay_out(fit, design, &model.basis, terms.hyper_count, error));
    zi_fit_set_rows(fit, &model);
    ZI_TRY(zi_fit_take_sample(fit, &joint, &sample, team, error));
    zi_fit_explain(fit, 0, &model.totals);
    zi_fit_judge_sample(fit, &sample);
    ZI_TRY(zi_fit_score_sample(fit, design, &joint, &sample, team, error));
    describe_prior(fit, &prior);
out:
    zi_pool_free(&pool);
    zi_model_free(&model);
    return status;
}
