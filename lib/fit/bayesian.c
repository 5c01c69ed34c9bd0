#include "fit/bayesian.h"

zic_status zi_bayesian_init(zi_bayesian *bayesian, zic_fit *fit, const zic_design *design,
                            zi_team *team, zic_error **error)
{
    *bayesian = (zi_bayesian){0};
    if (fit->spec.penalty > 0)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "a posterior takes no penalty; set a prior on the coefficients instead");
    zi_model *model = &bayesian->model;
    zi_terms *terms = &bayesian->terms;
    ZI_CHECK(zi_model_init(model, &fit->spec.law, design, ZI_BASIS_STANDARD, team, error));
    ZI_CHECK(zi_terms_create(terms, &fit->pool, &fit->spec.law, design, ZI_FOR_POSTERIOR, error));
    ZI_CHECK(zi_latent_init(&bayesian->latent, &bayesian->pool, model, terms, design, error));
    ZI_CHECK(zi_prior_init(&bayesian->prior, &bayesian->pool, &fit->spec.bayes, model, design,
                           terms, error));
    if (bayesian->prior.size == 0)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED, "the model has no parameter to sample");
    const zi_basis *basis = &model->basis;
    ZI_CHECK(zi_fit_lay_out(fit, design, basis, terms->hyper_count, error));
    zi_fit_set_rows(fit, model);
    for (const zi_basis_part *part = basis->parts; part < basis->parts + ZI_PREDICTORS; part++)
        for (int64_t j = 0; j < part->width; j++)
            if (basis->aliased[part->first + j])
                fit->flags[part->first + part->column[j]] = ZIC_FLAG_ALIASED;
    return ZIC_OK;
}

void zi_bayesian_free(zi_bayesian *bayesian)
{
    zi_pool_free(&bayesian->pool);
    zi_model_free(&bayesian->model);
}

void zi_fit_describe_prior(zic_fit *fit, const zi_prior *prior)
{
    zi_text text = {0};
    zi_prior_describe(prior, &text);
    zi_fit_add_paragraph(fit, &fit->sections, &text);
}
