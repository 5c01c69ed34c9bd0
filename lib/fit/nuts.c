/* Fits a posterior by the No-U-Turn sampler. */
#include "fit/nuts.h"

#include "fit/bayesian.h"
#include "fit/methods.h"

zic_status zi_fit_nuts(zic_fit *fit, const zic_design *design, zi_team *team, zic_error **error)
{
    zic_status status;
    zi_bayesian self;
    zi_joint joint;
    zi_sample sample;
    ZI_TRY(zi_bayesian_init(&self, fit, design, team, error));
    ZI_TRY(zi_joint_init(&joint, &self.pool, &self.model,
                         self.terms.count > 0 ? &self.latent : NULL, &self.prior,
                         ZI_MOST_STEP_UPDATES, team, error));
    ZI_TRY(zi_sample_posterior(&sample, &self.pool, &joint, &fit->spec.bayes, fit->spec.seed, team,
                               error));
    ZI_TRY(zi_fit_assess_sample(fit, &joint, &sample, team, error));
    while (!zi_fit_has_mixed(fit) && zi_sample_may_lengthen(&sample, &joint)) {
        ZI_TRY(zi_sample_lengthen(&sample, &self.pool, &joint, team, error));
        ZI_TRY(zi_fit_assess_sample(fit, &joint, &sample, team, error));
    }
    ZI_TRY(zi_fit_take_sample(fit, &joint, &sample, error));
    zi_fit_explain(fit, 0, &self.model.totals);
    zi_fit_judge_sample(fit, &sample);
    ZI_TRY(zi_fit_score_sample(fit, design, &joint, &sample, team, error));
    zi_fit_describe_prior(fit, &self.prior);
out:
    zi_bayesian_free(&self);
    return status;
}
