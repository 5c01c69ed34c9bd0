/* Fits a posterior by the integrated nested Laplace approximation. */
#include "method/inla/sums.h"

#include "method/method.h"

#include <math.h>
#include <zicount/inla.h>

typedef struct {
    zi_laplace laplace;
    zi_inla inla;
    zi_inla_mixture *mixture;
    zi_inla_row_sums *rows;
    double least_weight, waiting, scored;
} sums;

/* The criteria cost most, so of a grid's many light slices they take a systematic sample. */
static zic_status add_slice(void *context, const zi_inla_conditional *slice, double weight,
                            zic_error **error)
{
    sums *self = context;
    ZI_CHECK(zi_inla_mixture_add(self->mixture, slice, weight, error));
    if (weight < self->least_weight) {
        self->waiting += weight;
        if (self->waiting < self->least_weight)
            return ZIC_OK;
        weight = self->least_weight;
        self->waiting -= weight;
    }
    self->scored += weight;
    return zi_inla_row_sums_add(self->rows, slice, weight, error);
}

static void describe(zic_fit *fit, const zi_inla *inla)
{
    fit->statistics[ZIC_STATISTIC_LOG_MARGINAL] = inla->log_marginal;
    fit->statistics[ZIC_STATISTIC_INTEGRATION_POINTS] = (double)inla->points;
    zi_text text = {0};
    zi_text_add(&text, "Log marginal likelihood %.2f", inla->log_marginal);
    if (inla->outer_count > 0)
        zi_text_add(&text, ", from %lld points of a %s", (long long)inla->points,
                    inla->on_grid ? "grid" : "central composite design");
    zi_text_add(&text, "\n");
    zi_fit_add_section(fit, &text);
    if (fit->stop == ZIC_STOP_APPROXIMATION) {
        zi_fit_add_note(fit, ZIC_NOTE_NOT_CONVERGED,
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
            fit, ZIC_NOTE_APPROXIMATION,
            "The rows say little about the inflation, so its posterior is far from normal and its "
            "standard deviations may be too small. The method nuts has no such limit.");
}

static void release(void *laplace)
{
    zi_laplace_free(laplace);
}

static zic_status integrate(zi_fitting *fitting, zi_estimate *estimate, zic_error **error)
{
    zi_pool *pool = &fitting->pool;
    sums *self = fitting->state = ZI_NEW(pool, sums, 1);
    if (self)
        zi_pool_defer(pool, release, &self->laplace);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_laplace *laplace = &self->laplace;
    zi_inla *inla = &self->inla;
    ZI_CHECK(zi_laplace_init(laplace, &fitting->latent, fitting->team, error));
    /* The determinant's error is the mode's times the number of effects, at the very most. */
    laplace->tolerance = 0.3 / (laplace->pattern.size + 1000.0);
    ZI_CHECK(zi_inla_init(inla, pool, laplace, &fitting->prior, fitting->spec->bayes.integration,
                          error));
    self->mixture = zi_inla_mixture_new(pool, &inla->slice);
    self->rows = zi_inla_row_sums_new(pool, &inla->slice,
                                      fitting->design->weight_kind == ZIC_WEIGHTS_SAMPLING);
    self->least_weight = inla->on_grid ? 0.05 : 0;
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    inla->visit = add_slice;
    inla->context = self;
    ZI_CHECK(zi_inla_integrate(inla, error));
    estimate->iterations = inla->iterations;
    if (!inla->converged || inla->failures * 20 > inla->points)
        estimate->stop = ZIC_STOP_APPROXIMATION;
    return zi_estimate_take_mixture(estimate, self->mixture, inla, error);
}

static zic_status complete(zi_fitting *fitting, zic_fit *fit, zic_error **error)
{
    sums *self = fitting->state;
    if (fitting->terms.count > 0)
        ZI_CHECK(zi_fit_take_mixture_effects(fit, self->mixture, &self->inla, error));
    describe(fit, &self->inla);
    check_inflation(fit, &self->inla);
    return zi_fit_take_row_sums(fit, self->rows, self->scored, fitting->design->rows, error);
}

const zi_method zi_inla_method = {ZIC_FIT_APPROXIMATE_POSTERIOR, true, integrate, complete};
