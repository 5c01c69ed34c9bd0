/* Fits a posterior by the No-U-Turn sampler. */
#include "method/method.h"

#include "method/nuts/results.h"
#include "result/fitted_latent.h"

typedef struct {
    zi_nuts_target target;
    zi_sample sample;
    double *hyper_root;
} sampler;

static zic_status sample_posterior(zi_fitting *fitting, zi_estimate *estimate, zic_error **error)
{
    zi_pool *pool = &fitting->pool;
    zi_team *team = fitting->team;
    sampler *self = fitting->state = ZI_NEW(pool, sampler, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_nuts_target_init(&self->target, pool, &fitting->model,
                                 fitting->terms.count > 0 ? &fitting->latent : NULL,
                                 &fitting->prior, ZI_MOST_STEP_UPDATES, team, error));
    ZI_CHECK(zi_sample_posterior(&self->sample, pool, &self->target, &fitting->spec->bayes,
                                 fitting->spec->seed, team, error));
    ZI_CHECK(zi_estimate_assess_sample(estimate, &self->target, &self->sample, team, error));
    while (!zi_estimate_has_mixed(estimate) &&
           zi_sample_may_lengthen(&self->sample, &self->target)) {
        ZI_CHECK(zi_sample_lengthen(&self->sample, pool, &self->target, team, error));
        ZI_CHECK(zi_estimate_assess_sample(estimate, &self->target, &self->sample, team, error));
    }
    self->hyper_root =
        ZI_NEW(estimate->pool, double, (fitting->terms.hyper_count * estimate->size));
    ZI_CHECK(ZI_POOL_STATUS(estimate->pool, error));
    return zi_estimate_take_sample(estimate, &self->target, &self->sample, self->hyper_root, error);
}

static zic_status complete(zi_fitting *fitting, zic_fit *fit, zic_error **error)
{
    const sampler *self = fitting->state;
    if (self->target.latent) {
        ZI_CHECK(
            zi_fit_take_sampled_effects(fit, &self->target, &self->sample, &fitting->pool, error));
        fit->latent->hyper_root = self->hyper_root;
    }
    zi_fit_judge_sample(fit, &self->sample);
    return zi_fit_score_sample(fit, fitting->design, &self->target, &self->sample, fitting->team,
                               error);
}

const zi_method zi_nuts_method = {ZIC_FIT_SAMPLED_POSTERIOR, true, sample_posterior, complete};
