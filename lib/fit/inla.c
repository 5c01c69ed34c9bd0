/* Fits a posterior by the integrated nested Laplace approximation. */
#include "fit/inla.h"

#include "fit/methods.h"

#include <math.h>
#include <zicount/inla.h>
#include <zicount/posterior.h>

typedef struct {
    zi_mixture *mixture;
    zi_row_sums *rows;
} sums;

static zic_status add_slice(void *context, const zi_slice *slice, double weight, zic_error **error)
{
    const sums *self = context;
    ZI_CHECK(zi_mixture_add(self->mixture, slice, weight, error));
    return zi_row_sums_add(self->rows, slice, weight, error);
}

static void describe(zic_fit *fit, const zi_inla *inla)
{
    fit->statistics[ZIC_STATISTIC_ITERATIONS] = (double)inla->iterations;
    fit->statistics[ZIC_STATISTIC_LOG_MARGINAL] = inla->log_marginal;
    fit->statistics[ZIC_STATISTIC_INTEGRATION_POINTS] = (double)inla->points;
    zi_text text = {0};
    zi_text_add(&text, "Log marginal likelihood %.2f", inla->log_marginal);
    if (inla->outer_count > 0)
        zi_text_add(&text, ", from %lld points of a %s", (long long)inla->points,
                    inla->on_grid ? "grid" : "central composite design");
    zi_text_add(&text, "\n");
    zi_fit_add_paragraph(fit, &fit->sections, &text);
    if (!inla->converged || inla->failures * 20 > inla->points) {
        fit->outcome = ZIC_OUTCOME_NOT_CONVERGED;
        zi_fit_add_note(fit,
                        "The integration did not cover the posterior: %s. Sample it with the "
                        "method nuts instead.",
                        inla->converged ? "the Laplace approximation failed at too many points"
                                        : "it has no clear mode");
    }
}

static zic_status integrate(zic_fit *fit, const zic_design *design, zi_laplace *laplace,
                            const zi_prior *prior, zi_pool *pool, zic_error **error)
{
    const zi_model *model = laplace->latent->model;
    zi_inla inla;
    laplace->guarded = model->kernel.law.zeros == ZIC_ZEROS_INFLATED;
    laplace->tolerance = 1e-5;
    ZI_CHECK(zi_inla_init(&inla, pool, laplace, prior, fit->spec.bayes.integration, error));
    sums self = {zi_mixture_new(pool, &inla.slice),
                 zi_row_sums_new(pool, &inla.slice, design->weight_kind == ZIC_WEIGHTS_SAMPLING)};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    inla.visit = add_slice;
    inla.context = &self;
    ZI_CHECK(zi_inla_integrate(&inla, error));
    ZI_CHECK(
        zi_fit_lay_out(fit, design, &model->basis, laplace->latent->terms->hyper_count, error));
    zi_fit_set_rows(fit, model);
    for (const zi_basis_part *part = model->basis.parts; part < model->basis.parts + ZI_PREDICTORS;
         part++)
        for (int64_t j = 0; j < part->width; j++)
            if (model->basis.aliased[part->first + j])
                fit->flags[part->first + part->column[j]] = ZIC_FLAG_ALIASED;
    ZI_CHECK(zi_fit_take_mixture(fit, self.mixture, &inla, error));
    zi_fit_explain(fit, 0, &model->totals);
    describe(fit, &inla);
    return zi_fit_take_row_sums(fit, self.rows, inla.total, design->rows, error);
}

zic_status zi_fit_inla(zic_fit *fit, const zic_design *design, zi_team *team, zic_error **error)
{
    if (fit->spec.penalty > 0)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "a posterior takes no penalty; set a prior on the coefficients instead");
    zic_status status;
    zi_pool pool = {0};
    zi_model model;
    zi_terms terms;
    zi_latent latent;
    zi_prior prior;
    zi_laplace laplace = {0};
    ZI_TRY(zi_model_init(&model, &fit->spec.law, design, ZI_BASIS_STANDARD, team, error));
    ZI_TRY(zi_terms_create(&terms, &fit->pool, &fit->spec.law, design, ZI_FOR_POSTERIOR, error));
    ZI_TRY(zi_latent_init(&latent, &pool, &model, &terms, design, error));
    ZI_TRY(zi_prior_init(&prior, &pool, &fit->spec.bayes, &model, design, &terms, error));
    ZI_TRY(zi_laplace_init(&laplace, &latent, team, error));
    ZI_TRY(integrate(fit, design, &laplace, &prior, &pool, error));
    zi_text text = {0};
    zi_prior_describe(&prior, &text);
    zi_fit_add_paragraph(fit, &fit->sections, &text);
out:
    zi_laplace_free(&laplace);
    zi_pool_free(&pool);
    zi_model_free(&model);
    return status;
}
