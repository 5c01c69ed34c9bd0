/* Fits a posterior by the integrated nested Laplace approximation. */
#include "fit/inla.h"

#include "fit/bayesian.h"
#include "fit/methods.h"

#include <math.h>
#include <zicount/inla.h>

typedef struct {
    zi_mixture *mixture;
    zi_row_sums *rows;
    double least_weight, waiting, scored;
} sums;

/* The criteria cost most, so of a grid's many light slices they take a systematic sample. */
static zic_status add_slice(void *context, const zi_slice *slice, double weight, zic_error **error)
{
    sums *self = context;
    ZI_CHECK(zi_mixture_add(self->mixture, slice, weight, error));
    if (weight < self->least_weight) {
        self->waiting += weight;
        if (self->waiting < self->least_weight)
            return ZIC_OK;
        weight = self->least_weight;
        self->waiting -= weight;
    }
    self->scored += weight;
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

/* Where the rows say little of an inflation, its posterior is a plateau beside a peak. */
static void check_inflation(zic_fit *fit, const zi_inla *inla)
{
    double variance = 0;
    for (int64_t k = 0; k < inla->outer_count; k++)
        variance += pow(inla->layout[k * fit->size + fit->first[ZI_ZERO]], 2);
    if (fit->spec.law.zeros == ZIC_ZEROS_INFLATED && !inla->follows_zeros && variance > 0.15)
        zi_fit_add_note(
            fit,
            "The rows say little about the inflation, so its posterior is far from normal and its "
            "standard deviations may be too small. The method nuts has no such limit.");
}

static zic_status integrate(zic_fit *fit, const zic_design *design, zi_laplace *laplace,
                            const zi_prior *prior, zi_pool *pool, zic_error **error)
{
    const zi_model *model = laplace->latent->model;
    zi_inla inla;
    /* The determinant's error is the mode's times the number of effects, at the very most. */
    laplace->tolerance = 0.3 / (laplace->pattern.size + 1000.0);
    ZI_CHECK(zi_inla_init(&inla, pool, laplace, prior, fit->spec.bayes.integration, error));
    sums self = {zi_mixture_new(pool, &inla.slice),
                 zi_row_sums_new(pool, &inla.slice, design->weight_kind == ZIC_WEIGHTS_SAMPLING),
                 inla.on_grid ? 0.05 : 0};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    inla.visit = add_slice;
    inla.context = &self;
    ZI_CHECK(zi_inla_integrate(&inla, error));
    ZI_CHECK(zi_fit_take_mixture(fit, self.mixture, &inla, error));
    zi_fit_explain(fit, 0, &model->totals);
    describe(fit, &inla);
    check_inflation(fit, &inla);
    return zi_fit_take_row_sums(fit, self.rows, self.scored, design->rows, error);
}

zic_status zi_fit_inla(zic_fit *fit, const zic_design *design, zi_team *team, zic_error **error)
{
    zic_status status;
    zi_bayesian self;
    zi_laplace laplace = {0};
    ZI_TRY(zi_bayesian_init(&self, fit, design, team, error));
    ZI_TRY(zi_laplace_init(&laplace, &self.latent, team, error));
    ZI_TRY(integrate(fit, design, &laplace, &self.prior, &self.pool, error));
    zi_fit_describe_prior(fit, &self.prior);
out:
    zi_laplace_free(&laplace);
    zi_bayesian_free(&self);
    return status;
}
